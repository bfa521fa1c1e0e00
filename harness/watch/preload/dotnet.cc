#include "harness/watch/preload/dotnet.h"

#include <atomic>
#include <string>

#include "harness/watch/preload/threads.h"

namespace bindsan::watch {
namespace {

// A list that only grows, so that it is read without a lock.
struct Exclusion {
  std::string function;  // Empty for all.
  const Exclusion* next;
};

std::atomic<const DotnetAgent*> agent = nullptr;
std::atomic<const Exclusion*> exclusions = nullptr;

}  // namespace

const DotnetAgent* dotnet_agent() { return agent; }

bool may_enter_dotnet(std::string_view function) {
  for (const Exclusion* exclusion = exclusions; exclusion != nullptr; exclusion = exclusion->next) {
    if (exclusion->function.empty() || exclusion->function == function) return false;
  }
  return agent != nullptr;
}

bool is_finalizer_thread(pid_t thread) { return thread_status(thread).name == ".NET Finalizer"; }

extern "C" void bindsan_watch_attach_dotnet(const DotnetAgent* functions) {
  agent = new DotnetAgent(*functions);
}

extern "C" void bindsan_watch_exclude_from_dotnet(const char* function) {
  auto* added = new Exclusion{.function = function != nullptr ? function : "", .next = exclusions};
  while (!exclusions.compare_exchange_weak(added->next, added)) {
  }
}

}  // namespace bindsan::watch
