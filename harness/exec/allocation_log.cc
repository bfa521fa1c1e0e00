#include "harness/exec/allocation_log.h"

#include <sanitizer/allocator_interface.h>

#include <atomic>
#include <mutex>
#include <utility>

#include "harness/exec/interception.h"

namespace bindsan {
namespace {

std::atomic<AllocationLog*> active = nullptr;
std::mutex log_mutex;
thread_local bool is_logging = false;  // The log's own allocations come back through the hooks.

template <typename Update>
void update_log(Update update) {
  if (active.load(std::memory_order_relaxed) == nullptr || is_logging) return;
  is_logging = true;
  {
    const std::scoped_lock lock(log_mutex);
    const Interception* call = Interception::current();
    const Interception as_host({});
    if (AllocationLog* log = active) update(*log, call != nullptr ? call->call() : kNone);
  }
  is_logging = false;
}

}  // namespace

AllocationLog::AllocationLog() {
  [[maybe_unused]] static const int installed =
      __sanitizer_install_malloc_and_free_hooks(note_allocation, note_release);
  active = this;
}

AllocationLog::~AllocationLog() { take(); }

std::unordered_map<const void*, AllocationLog::Allocation> AllocationLog::take() {
  const std::scoped_lock lock(log_mutex);
  active = nullptr;
  return std::exchange(alive_, {});
}

void AllocationLog::note_allocation(const volatile void* memory, size_t size) {
  update_log([&](AllocationLog& log, int call) {
    if (log.round_ == 0 || call == kNone) return;
    log.alive_[const_cast<const void*>(memory)] = {
        .round = log.round_, .call = call, .size = size, .order = ++log.count_};
  });
}

void AllocationLog::note_release(const volatile void* memory) {
  update_log(
      [&](AllocationLog& log, int /*call*/) { log.alive_.erase(const_cast<const void*>(memory)); });
}

}  // namespace bindsan
