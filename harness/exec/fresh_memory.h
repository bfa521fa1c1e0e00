// Decides what a binding finds in memory that it has not written: new heap blocks, the data of new
// tensors, and the stack. A result that changes with that was computed from such memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "harness/exec/run.h"

namespace bindsan {

// At most one exists at a time, for one run. The static functions do nothing without one.
class FreshMemory {
 public:
  FreshMemory(const Fill& fill, Filled& filled);
  FreshMemory(const FreshMemory&) = delete;
  FreshMemory& operator=(const FreshMemory&) = delete;
  ~FreshMemory();

  // Just before a call. One that promises nothing of its memory always gets the usual bytes, so
  // that neither it nor what is computed from it is accused. Returns the byte for its stack, if
  // one is wanted.
  static std::optional<uint8_t> prepare_for(const Function& function);
  static void fill(void* block, size_t size, Memory kind);

 private:
  Fill fill_;
  Filled& filled_;
  bool is_excused_ = false;
  bool had_fake_stack_;
};

}  // namespace bindsan
