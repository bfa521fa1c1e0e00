#include "harness/scan/code/stubs.h"

#include "harness/scan/code/disassembler.h"

namespace bindsan {

std::optional<uint64_t> slot_of_stub(const Image& image, uint64_t address) {
  constexpr uint64_t kStubSize = 16;
  const Section* section = image.section_at(address);
  if (section == nullptr || !(section->name.starts_with(".plt") || section->name == ".iplt"))
    return std::nullopt;
  for (const Instruction& step : disassemble(image.bytes_at(address, kStubSize), address)) {
    if (step.kind == Instruction::Kind::kJump && step.width != 0) return step.target;
  }
  return std::nullopt;
}

std::string_view callee_name(const Image& image, uint64_t address) {
  if (const Pointer* slot = image.pointer_at(slot_of_stub(image, address).value_or(address))) {
    if (!slot->import.empty()) return slot->import;
    address = slot->address;
  }
  const Symbol* symbol = image.symbol_at(address);
  return symbol == nullptr ? "" : symbol->name;
}

}  // namespace bindsan
