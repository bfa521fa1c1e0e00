// What the executor needs from the sanitizer that it is linked with. That is AddressSanitizer,
// unless the binding was built with ThreadSanitizer; the two cannot share a process. A benchmark
// has neither.
#pragma once

#include <cstddef>
#include <cstdint>
#include <typeinfo>
#include <vector>

namespace bindsan::sanitizer {

void poison(const void* memory, size_t size);
void unpoison(const void* memory, size_t size);

// Instrumented functions may keep their variables on a second stack.
bool is_on_fake_stack(void* address);

// Whether they do from now on. Returns whether they did.
bool use_fake_stack(bool uses);

size_t allocated_bytes();

// Whether the address is in or beside a block of the heap, and whether that block has been freed.
bool is_on_heap(uintptr_t address);
bool is_freed(uintptr_t address);

// Has the hooks called for every malloc and free from now on.
using AllocationHook = void (*)(const volatile void* memory, size_t size);
using ReleaseHook = void (*)(const volatile void* memory);
void watch_heap(AllocationHook on_allocation, ReleaseHook on_release);

// Whether each malloc and free keeps its stack, as it does at first. That takes a tenth of a
// search. Returns whether they did.
bool record_heap_stacks(bool records);

// The return addresses at which a heap block was allocated, if they are known.
std::vector<void*> allocation_stack(const void* memory);

// Has `callback` called with the text of a report, just before the process ends.
void on_report(void (*callback)(const char*));

// The C++ runtime's __cxa_throw.
[[noreturn]] void throw_exception(void* exception, std::type_info* type, void (*destructor)(void*));

// Tell a race detector that what came before one precedes what comes after the other. It cannot
// see how our own threads wait for each other.
void happens_before(void* token);
void happens_after(void* token);

}  // namespace bindsan::sanitizer
