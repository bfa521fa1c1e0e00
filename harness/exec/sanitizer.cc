// What holds with no sanitizer. The file of each sanitizer replaces what it can do.
#include "harness/exec/sanitizer.h"

#include <dlfcn.h>

#include <cstdlib>

namespace bindsan::sanitizer {

[[gnu::weak]] void poison(const void* /*memory*/, size_t /*size*/) {}

[[gnu::weak]] void unpoison(const void* /*memory*/, size_t /*size*/) {}

[[gnu::weak]] bool is_on_fake_stack(void* /*address*/) { return false; }

[[gnu::weak]] size_t allocated_bytes() { return 0; }

[[gnu::weak]] bool is_on_heap(uintptr_t /*address*/) { return false; }
[[gnu::weak]] bool is_freed(uintptr_t /*address*/) { return false; }
[[gnu::weak]] void watch_heap(AllocationHook /*on_allocation*/, ReleaseHook /*on_release*/) {}

[[gnu::weak]] bool record_heap_stacks(bool /*records*/) { return false; }

[[gnu::weak]] bool use_fake_stack(bool /*uses*/) { return false; }

[[gnu::weak]] std::vector<void*> allocation_stack(const void* /*memory*/) { return {}; }

[[gnu::weak]] void on_report(void (* /*callback*/)(const char*)) {}

[[gnu::weak]] void throw_exception(void* exception, std::type_info* type,
                                   void (*destructor)(void*)) {
  static auto* const real_throw =
      reinterpret_cast<decltype(&throw_exception)>(dlsym(RTLD_NEXT, "__cxa_throw"));
  real_throw(exception, type, destructor);
  std::abort();
}

[[gnu::weak]] void happens_before(void* /*token*/) {}

[[gnu::weak]] void happens_after(void* /*token*/) {}

}  // namespace bindsan::sanitizer
