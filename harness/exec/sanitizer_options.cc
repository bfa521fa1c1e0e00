// The defaults of the sanitizer runtimes in a process that runs the executor.
#include <sanitizer/asan_interface.h>
#include <sanitizer/ubsan_interface.h>

const char* __asan_default_options() {
  return
      // A huge allocation fails as it would on a small machine, and is no finding.
      "allocator_may_return_null=1:max_allocation_size_mb=128:"
      "handle_abort=1:handle_sigill=1:handle_sigtrap=1:"
      // The leak probe is a thousand times cheaper, and also sees what is still reachable.
      "detect_leaks=0:"
      // These two misfire where instrumented and plain code share objects.
      "detect_odr_violation=0:detect_container_overflow=0:"
      // Programs are short, and a small heap keeps fork cheap and the caches warm.
      "quarantine_size_mb=8:malloc_context_size=8:allocator_release_to_os_interval_ms=-1:"
      "intercept_tls_get_addr=0:print_legend=0";
}

const char* __ubsan_default_options() { return "halt_on_error=1:print_stacktrace=1"; }
