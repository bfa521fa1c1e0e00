// Wrappers. Each is a few instructions that hand a Site to the trampoline.
#pragma once

#include <atomic>

#include "harness/watch/plan.h"
#include "harness/watch/registers.h"

namespace bindsan::watch {

// In the library of stubs, a site starts with just its name, and is completed by its first call.
struct Site {
  const char* name = nullptr;
  std::atomic<void*> target = nullptr;
  std::atomic<const Routine*> routine = nullptr;  // Null if calls pass unwatched.
  const Param* callback = nullptr;                // Of `routine`, if the target is the host's.
  bool has_wide_vectors = false;                  // The trampoline must then keep them whole.
  bool is_guard = false;                          // Of a function that a .NET host has lent.
};

// stubs.cc writes them in assembly, and trampoline.S reads them.
static_assert(sizeof(Site) == 40 && offsetof(Site, has_wide_vectors) == 32);

// A function that behaves as `target` does, and is watched. The same for the same arguments.
void* wrapper_for(void* target, const Routine& routine, const Param* callback = nullptr);
// The same for a function of the host's, whose calls Loans must admit.
void* guard_for(void* target);

// For fork: no wrapper is made between the two.
void lock_wrappers();
void unlock_wrappers();

extern "C" {
void bindsan_watch_trampoline();
void bindsan_watch_invoke(void* function, Registers* registers, size_t stack_words);
// A label: where a function that was invoked returns to.
void bindsan_watch_invoke_return();
}

}  // namespace bindsan::watch
