#include "harness/watch/stubs.h"

#include <fmt/format.h>

#include <cstdlib>

#include "harness/support/hash.h"
#include "harness/support/layout.h"
#include "harness/support/process.h"
#include "harness/watch/protocol.h"

namespace bindsan::watch {
namespace {

// The data is a Site.
constexpr std::string_view kStub = R"(
.text
.globl "{0}"
.type "{0}", @function
"{0}":
  lea .Lsite{1}(%rip), %r11
  jmp *bindsan_watch_trampoline@GOTPCREL(%rip)
.data
.balign 8
.Lsite{1}: .quad .Lname{1}, 0, 0, 0, {2:d}
.Lname{1}: .asciz "{0}"
)";

fs::path stubs_library(const Plan& plan) {
  std::string source = ".section .note.GNU-stack, \"\", @progbits\n";
  for (size_t i = 0; i < plan.routines.size(); ++i) {
    const Routine& routine = plan.routines[i];
    if (!routine.table_slot)
      source += fmt::format(kStub, routine.name, i, routine.has_wide_vectors);
  }
  // It outlives the session, since the command may leave servers running that start programs.
  fs::path library = cache_folder() / fmt::format("{}{:016x}.so", kStubsPrefix, hash_text(source));
  if (fs::exists(library)) return library;
  const TemporaryFolder work;
  write_file(work.path() / "stubs.s", source);
  const CommandResult linker =
      run_command({toolchain_folder() / "bin/clang", "--no-default-config", "-shared", "-nostdlib",
                   "-fuse-ld=lld", work.path() / "stubs.s", "-o", work.path() / "stubs.so"});
  if (linker.exit_code != 0) throw std::runtime_error("cannot build the stubs: " + linker.errors);
  write_file(library, read_file(work.path() / "stubs.so"));
  return library;
}

}  // namespace

std::string prepended(const char* variable, const std::string& value) {
  const char* old = std::getenv(variable);
  const bool has_old = old != nullptr && *old != '\0';
  return fmt::format("{}={}{}{}", variable, value, has_old ? ":" : "", has_old ? old : "");
}

std::vector<std::string> preload_environment(const Plan& plan) {
  const fs::path stubs = stubs_library(plan);
  const fs::path watcher = own_library("watch");
  const auto pair = [](const fs::path& a, const fs::path& b) {
    return a.string() + ":" + b.string();
  };
  if (pair(stubs, watcher).find(' ') == std::string::npos)
    return {prepended("LD_PRELOAD", pair(stubs, watcher))};
  // LD_PRELOAD cannot hold a space, and LD_LIBRARY_PATH can.
  return {prepended("LD_PRELOAD", pair(stubs.filename(), watcher.filename())),
          prepended("LD_LIBRARY_PATH", pair(stubs.parent_path(), watcher.parent_path()))};
}

}  // namespace bindsan::watch
