#include <sanitizer/tsan_interface.h>

#include "harness/exec/sanitizer.h"

const char* __tsan_default_options() {
  return "allocator_may_return_null=1:max_allocation_size_mb=128:halt_on_error=1:"
         "handle_abort=1:handle_sigill=1:handle_sigtrap=1:report_thread_leaks=0:detect_deadlocks=0:"
         // The locks and atomics of a prebuilt runtime cannot be seen, so nor must its accesses be.
         "ignore_noninstrumented_modules=1:"
         "stack_trace_format='    #%n %p (%m+%o)'";
}

namespace bindsan::sanitizer {

void happens_before(void* token) { __tsan_release(token); }

void happens_after(void* token) { __tsan_acquire(token); }

}  // namespace bindsan::sanitizer
