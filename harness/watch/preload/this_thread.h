#pragma once

#include <sys/types.h>

#include <cstdint>

namespace bindsan::watch {

class Activation;

// Plain data, since free() reads it, even while a thread starts or ends.
struct ThisThread {
  pid_t id = 0;  // Zero until its first call.
  uintptr_t stack_begin = 0;
  uintptr_t stack_end = 0;
  Activation* activation = nullptr;  // The innermost.
  // The block that the running release function may free, and its size once it has.
  void* releasing = nullptr;
  size_t freed_bytes = 0;
  // We do not see such a call return, so it counts as running until the thread's next call.
  bool is_in_opaque_call = false;
  bool is_finalizer = false;  // Of .NET.
  bool makes_own_calls = false;
  bool makes_held_release = false;

  // Whether an address lies among the frames that are running. Not if they are on a fiber's stack.
  bool is_on_stack(uintptr_t address) const {
    const auto top = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    return stack_begin <= top && top <= address && address < stack_end;
  }
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThisThread this_thread;

}  // namespace bindsan::watch
