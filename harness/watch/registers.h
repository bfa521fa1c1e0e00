#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace bindsan::watch {

// A call under the x86-64 System V convention, as preload/trampoline.S saves it. The arguments that
// were passed on the stack follow it, so each argument lies at a fixed offset from its start.
struct Registers {
  using Vector = std::array<uint64_t, 2>;

  std::array<uint64_t, 6> integers;
  uint64_t vector_count;  // For variadic functions.
  alignas(16) std::array<Vector, 8> vectors;
  std::array<uint64_t, 2> result;
  std::array<Vector, 2> vector_result;
  uintptr_t frame_pointer;  // The caller's.
  uintptr_t return_address;
};

static_assert(offsetof(Registers, vectors) == 64 && offsetof(Registers, result) == 192 &&
              sizeof(Registers) == 256);

}  // namespace bindsan::watch
