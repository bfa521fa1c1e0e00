#include "harness/exec/allocation_log.h"

#include <execinfo.h>

#include <atomic>
#include <mutex>
#include <utility>

#include "harness/exec/fresh_memory.h"
#include "harness/exec/interception.h"
#include "harness/exec/sanitizer.h"

namespace bindsan {
namespace {

constexpr int kDeepestStack = 64;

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
  static std::once_flag is_watching;
  std::call_once(
      is_watching, sanitizer::watch_heap,
      [](const volatile void* memory, size_t size) {
        note_allocation(memory, size, Memory::Other);
      },
      note_release);
  active = this;
}

AllocationLog::~AllocationLog() { take(); }

bool AllocationLog::is_empty() const {
  const std::scoped_lock lock(log_mutex);
  return alive_.empty();
}

std::unordered_map<const void*, AllocationLog::Allocation> AllocationLog::take() {
  const std::scoped_lock lock(log_mutex);
  active = nullptr;
  return std::exchange(alive_, {});
}

void AllocationLog::note_allocation(const volatile void* memory, size_t size, Memory kind) {
  update_log([&](AllocationLog& log, int call) {
    if (log.round_ == 0 || call == kNone) return;
    std::vector<void*> stack(kind == Memory::Device ? kDeepestStack : 0);
    if (!stack.empty()) stack.resize(backtrace(stack.data(), kDeepestStack));
    log.alive_[const_cast<const void*>(memory)] = {.round = log.round_,
                                                   .call = call,
                                                   .size = size,
                                                   .order = ++log.count_,
                                                   .stack = std::move(stack)};
  });
}

void AllocationLog::note_release(const volatile void* memory) {
  update_log(
      [&](AllocationLog& log, int /*call*/) { log.alive_.erase(const_cast<const void*>(memory)); });
}

void* allocate_for_binding(size_t size, Memory kind, void* (*acquire)(size_t)) {
  Interception* call = Interception::current();
  if (call != nullptr && call->fails_next_allocation()) return nullptr;
  void* memory = nullptr;
  {
    const Interception as_host({});
    memory = acquire(size);
  }
  if (memory != nullptr) {
    AllocationLog::note_allocation(memory, size, kind);
    FreshMemory::fill(memory, size, kind);
  } else if (call != nullptr) {
    call->note_refused_allocation();
  }
  return memory;
}

}  // namespace bindsan
