#include <sanitizer/allocator_interface.h>
#include <sanitizer/asan_interface.h>
#include <sanitizer/ubsan_interface.h>

#include <new>
#include <utility>

#include "harness/exec/interception.h"
#include "harness/exec/sanitizer.h"

namespace {

// AddressSanitizer ends the process where `new` should throw, but its nothrow form returns null.
// Going through that form keeps its checks and makes running out of memory an ordinary exception.
template <typename Allocate>
[[gnu::always_inline]] inline void* allocate_or_throw(Allocate allocate) {
  bindsan::Interception* call = bindsan::Interception::current();
  if (call != nullptr && call->fails_next_allocation()) throw std::bad_alloc();
  if (void* memory = allocate()) return memory;
  if (call != nullptr) call->note_refused_allocation();
  throw std::bad_alloc();
}

}  // namespace

// NOLINTBEGIN(misc-new-delete-overloads): AddressSanitizer's operator delete stays in place.
void* operator new(size_t size) {
  return allocate_or_throw([=] { return operator new(size, std::nothrow); });
}

void* operator new[](size_t size) {
  return allocate_or_throw([=] { return operator new[](size, std::nothrow); });
}

void* operator new(size_t size, std::align_val_t alignment) {
  return allocate_or_throw([=] { return operator new(size, alignment, std::nothrow); });
}

void* operator new[](size_t size, std::align_val_t alignment) {
  return allocate_or_throw([=] { return operator new[](size, alignment, std::nothrow); });
}
// NOLINTEND(misc-new-delete-overloads)

const char* __asan_default_options() {
  return
      // A huge allocation fails as it would on a small machine, and is no finding.
      "allocator_may_return_null=1:max_allocation_size_mb=128:"
      "handle_abort=1:handle_sigill=1:handle_sigtrap=1:"
      // The leak probe is a thousand times cheaper, and also sees what is still reachable.
      "detect_leaks=0:intercept_tls_get_addr=0:"
      // These two misfire where instrumented and plain code share objects.
      "detect_odr_violation=0:detect_container_overflow=0:"
      // Programs are short, and a small heap keeps fork cheap and the caches warm.
      "quarantine_size_mb=1:thread_local_quarantine_size_kb=64:malloc_context_size=12:allocator_"
      "release_to_os_interval_ms=-1:"
      // Each exception makes it search all of the stack that holds returned functions' variables.
      "max_uar_stack_size_log=16:"
      // An index one or two elements too far must not land in the next block.
      "redzone=64:print_legend=0";
}

const char* __ubsan_default_options() { return "halt_on_error=1:print_stacktrace=1"; }

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[noreturn]] void __interceptor___cxa_throw(void*, std::type_info*, void (*)(void*));

// Each instrumented function reads it when it starts.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __asan_option_detect_stack_use_after_return;

// It has no public counterpart. Weak, so that another version of the runtime is only slower.
[[gnu::weak]] void set_stack_depth(uint32_t frames) asm(
    "_ZN6__asan20SetMallocContextSizeEj");  // NOLINT(misc-use-internal-linkage)

namespace bindsan::sanitizer {

bool record_heap_stacks(bool records) {
  static bool is_recording = true;
  // With no frame at all, the sanitizer fails in the middle of its reports.
  if (set_stack_depth != nullptr) set_stack_depth(records ? 12 : 1);
  return std::exchange(is_recording, records);
}

bool use_fake_stack(bool uses) {
  return std::exchange(__asan_option_detect_stack_use_after_return, uses ? 1 : 0) != 0;
}

void poison(const void* memory, size_t size) { __asan_poison_memory_region(memory, size); }

void unpoison(const void* memory, size_t size) { __asan_unpoison_memory_region(memory, size); }

bool is_on_fake_stack(void* address) {
  return __asan_addr_is_in_fake_stack(__asan_get_current_fake_stack(), address, nullptr, nullptr) !=
         nullptr;
}

// NOLINTBEGIN(performance-no-int-to-ptr)
bool is_on_heap(uintptr_t address) {
  int thread = 0;
  void* frame = nullptr;
  __asan_get_alloc_stack(reinterpret_cast<void*>(address), &frame, 1, &thread);
  return frame != nullptr;
}

bool is_freed(uintptr_t address) {
  return is_on_heap(address) && __asan_address_is_poisoned(reinterpret_cast<void*>(address)) != 0;
}
// NOLINTEND(performance-no-int-to-ptr)

std::vector<void*> allocation_stack(const void* memory) {
  if (__sanitizer_get_ownership(memory) == 0) return {};
  std::vector<void*> frames(32);
  int thread = 0;
  frames.resize(
      __asan_get_alloc_stack(const_cast<void*>(memory), frames.data(), frames.size(), &thread));
  // It gives the addresses of the calls themselves.
  for (void*& frame : frames) frame = static_cast<char*>(frame) + 1;
  return frames;
}

void on_report(void (*callback)(const char*)) { __asan_set_error_report_callback(callback); }

void throw_exception(void* exception, std::type_info* type, void (*destructor)(void*)) {
  __interceptor___cxa_throw(exception, type, destructor);
}

}  // namespace bindsan::sanitizer
