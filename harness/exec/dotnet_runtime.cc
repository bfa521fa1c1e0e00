#include "harness/exec/dotnet_runtime.h"

#include <dlfcn.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "harness/exec/background.h"
#include "harness/exec/library.h"
#include "harness/support/error.h"
#include "harness/support/files.h"

namespace bindsan {
namespace {

using Setting = std::pair<const char*, const char*>;

// The runtime reads these only from the environment. Its numbers are hexadecimal.
constexpr auto kSettings = std::to_array<Setting>({
    // Unoptimised code keeps objects alive.
    {"DOTNET_TieredCompilation", "0"},
    // Each of these takes a thread, a socket or shared memory, which a fork cannot have.
    {"DOTNET_gcConcurrent", "0"},
    {"DOTNET_gcServer", "0"},
    {"DOTNET_EnableDiagnostics", "0"},
    {"DOTNET_EnableWriteXorExecute", "0"},
    // Collections come when a program asks, and a huge array fails as on a small machine.
    {"DOTNET_GCgen0size", "2000000"},
    {"DOTNET_GCHeapHardLimit", "18000000"},
    {"DOTNET_STARTUP_HOOKS", ""},
});

struct sigaction sanitizers_action;
struct sigaction runtimes_action;

// The runtime survives only the use of null. Of anything else the sanitizer says more, and a
// runaway recursion would take the runtime seconds to print.
void on_bad_access(int signal, siginfo_t* information, void* context) {
  constexpr uintptr_t kNearNull = 0x10000;
  const bool is_null = reinterpret_cast<uintptr_t>(information->si_addr) < kNearNull;
  (is_null ? runtimes_action : sanitizers_action).sa_sigaction(signal, information, context);
}

}  // namespace

DotnetRuntime::DotnetRuntime(const Assembly& assembly, ImportResolver resolver) {
  for (const auto& [name, value] : kSettings) setenv(name, value, /*replace=*/1);
  std::string trusted = assembly.runner;
  for (const fs::path& file : list_files(assembly.framework, ".dll"))
    trusted += ":" + file.string();
  const std::string resolver_text = fmt::format("{:#x}", reinterpret_cast<uintptr_t>(resolver));
  std::array names = {"TRUSTED_PLATFORM_ASSEMBLIES", "NATIVE_DLL_SEARCH_DIRECTORIES",
                      "PINVOKE_OVERRIDE", "System.Globalization.Invariant",
                      "Switch.System.Reflection.ForceInterpretedInvoke"};
  std::array values = {trusted.c_str(), assembly.framework.c_str(), resolver_text.c_str(), "true",
                       "true"};

  library_ = open_library(assembly.framework + "/libcoreclr.so", /*allows_unresolved=*/false);
  auto* initialize =
      reinterpret_cast<int (*)(const char*, const char*, int, const char**, const char**, void**,
                               unsigned*)>(dlsym(library_, "coreclr_initialize"));
  const size_t before = thread_count();
  sigaction(SIGSEGV, nullptr, &sanitizers_action);
  const int status = initialize(fs::canonical("/proc/self/exe").c_str(), "bindsan", names.size(),
                                names.data(), values.data(), &host_, &domain_);
  if (status < 0) {
    throw InputError("{}: the .NET runtime does not start, with error {:#x}", assembly.framework,
                     static_cast<unsigned>(status));
  }
  threads_ = thread_count() - before;
  if ((sanitizers_action.sa_flags & SA_SIGINFO) == 0) return;
  sigaction(SIGSEGV, nullptr, &runtimes_action);
  struct sigaction ours = runtimes_action;
  ours.sa_sigaction = on_bad_access;
  sigaction(SIGSEGV, &ours, nullptr);
}

void* DotnetRuntime::address_of(const char* name) const {
  auto* find =
      reinterpret_cast<int (*)(void*, unsigned, const char*, const char*, const char*, void**)>(
          dlsym(library_, "coreclr_create_delegate"));
  void* address = nullptr;
  if (const int status = find(host_, domain_, "Bindsan.Runner", "Bindsan.Runner", name, &address);
      status < 0) {
    throw InputError("bindsan's runner for .NET cannot be loaded, with error {:#x}",
                     static_cast<unsigned>(status));
  }
  return address;
}

}  // namespace bindsan
