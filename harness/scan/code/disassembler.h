#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace bindsan {

// A bit for each general register. The lowest six are those of a call's arguments, in order.
using Registers = uint16_t;
constexpr Registers kArgumentRegisters = 0x3f;

struct Instruction {
  enum class Kind : uint8_t {
    kOther,
    kInvalid,
    kCall,
    kJump,
    kBranch,  // Any other way not to go on: a conditional jump, or a return.
    kLoadAddress,
    kLoadConstant,
    kLoadOffset,  // Sign-extends 32 bits from memory.
    kCopy,
    kAdd,
  };

  uint64_t address = 0;
  uint64_t shape = 0;   // A hash of all but `target` and `number`.
  uint64_t target = 0;  // Of a direct jump or call, or of an operand relative to rip. 0 for none.
  int64_t number = 0;   // The constant of kLoadConstant, or the displacement from another register.
  Registers reads = 0;
  Registers writes = 0;
  Kind kind = Kind::kOther;
  uint8_t size = 0;
  uint8_t width = 0;              // How many bytes it accesses at `target`.
  bool has_displacement = false;  // From a register other than that of the stack.

  bool goes_on() const {
    return kind != Kind::kCall && kind != Kind::kJump && kind != Kind::kBranch;
  }
  bool is_direct_transfer() const { return !goes_on() && target != 0 && width == 0; }
};

// The x86-64 instructions in `bytes`, which lie at `address`. Padding is left out.
std::vector<Instruction> disassemble(std::string_view bytes, uint64_t address);

}  // namespace bindsan
