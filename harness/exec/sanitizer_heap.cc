// The view of the heap that AddressSanitizer and ThreadSanitizer have in common.
#include <sanitizer/allocator_interface.h>

#include "harness/exec/sanitizer.h"

namespace bindsan::sanitizer {

size_t allocated_bytes() { return __sanitizer_get_current_allocated_bytes(); }

void watch_heap(AllocationHook on_allocation, ReleaseHook on_release) {
  __sanitizer_install_malloc_and_free_hooks(on_allocation, on_release);
}

}  // namespace bindsan::sanitizer
