#include "harness/scan/code/disassembler.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>

#include "harness/support/hash.h"

namespace bindsan {
namespace {

using Kind = Instruction::Kind;

constexpr const char* kTriple = "x86_64-unknown-linux-gnu";
constexpr unsigned kIntelSyntax = 1;
// A memory operand is five: base, scale, index, displacement and segment.
constexpr int kDisplacement = 3;

const llvm::Target& x86_target() {
  static const llvm::Target* const target = [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86Disassembler();
    std::string error;
    const llvm::Target* found = llvm::TargetRegistry::lookupTarget(kTriple, error);
    if (found == nullptr) throw std::runtime_error(error);
    return found;
  }();
  return *target;
}

// LLVM installs no header with the numbers of opcodes and registers, so they are found by name.
class Decoder {
 public:
  Decoder() : opcodes_(instructions_->getNumOpcodes()), bits_(registers_->getNumRegs()) {
    constexpr std::array<std::string_view, 16> kGeneral = {"RDI", "RSI", "RDX", "RCX", "R8",  "R9",
                                                           "RAX", "RBX", "RBP", "RSP", "R10", "R11",
                                                           "R12", "R13", "R14", "R15"};
    for (unsigned number = 1; number < bits_.size(); ++number) {
      const std::string_view name = registers_->getName(number);
      if (name == "RIP") rip_ = number;
      if (name == "RSP") rsp_ = number;
      const size_t index = std::ranges::find(kGeneral, name) - kGeneral.begin();
      if (index == kGeneral.size()) continue;
      for (const llvm::MCPhysReg part : registers_->subregs_inclusive(number))
        bits_[part] = 1U << index;
    }
  }

  std::vector<Instruction> decode(std::string_view bytes, uint64_t address) {
    std::vector<Instruction> code;
    code.reserve(bytes.size() / 4);
    while (!bytes.empty()) {
      llvm::MCInst decoded;
      uint64_t size = 0;
      if (disassembler_->getInstruction(decoded, size, llvm::arrayRefFromStringRef(bytes), address,
                                        llvm::nulls()) != llvm::MCDisassembler::Success) {
        code.push_back({.address = address, .kind = Kind::kInvalid});
        break;
      }
      const Opcode& opcode = opcode_of(decoded);
      if (!opcode.is_padding) code.push_back(describe(decoded, opcode, address, size));
      bytes.remove_prefix(size);
      address += size;
    }
    // The linker fills the gaps between functions with int3.
    while (code.size() > 1 && code.back().size == 1 && code.back().shape == trap_shape_)
      code.pop_back();
    return code;
  }

 private:
  struct Opcode {
    uint64_t hash = 0;
    Kind kind = Kind::kOther;
    bool is_padding = false;
    int displacement = -1;  // Which operand it is.
    uint8_t width = 0;
  };

  const Opcode& opcode_of(const llvm::MCInst& decoded) {
    Opcode& opcode = opcodes_[decoded.getOpcode()];
    if (opcode.hash != 0) return opcode;
    std::string_view name = instructions_->getName(decoded.getOpcode());
    // Whether a jump is short or long depends on where the other functions lie.
    if (name.starts_with("JMP_") || name.starts_with("JCC_")) name = name.substr(0, 3);
    const llvm::MCInstrDesc& description = instructions_->get(decoded.getOpcode());
    opcode = {.hash = hash_text(name),
              .kind = kind_of(name, description),
              .is_padding = name.starts_with("NOOP")};
    const auto operands = description.operands();
    const auto* memory =
        std::ranges::find(operands, llvm::MCOI::OPERAND_MEMORY, &llvm::MCOperandInfo::OperandType);
    if (name.starts_with("LEA") && decoded.getNumOperands() > 1 + kDisplacement) {
      opcode.displacement = 1 + kDisplacement;
    } else if (operands.end() - memory > kDisplacement) {
      opcode.displacement = memory - operands.begin() + kDisplacement;
      opcode.width = width_of(decoded);
    }
    return opcode;
  }

  static Kind kind_of(std::string_view name, const llvm::MCInstrDesc& description) {
    static const std::map<std::string_view, Kind> kinds = {{"LEA64r", Kind::kLoadAddress},
                                                           {"MOV32ri", Kind::kLoadConstant},
                                                           {"MOVSX64rm32", Kind::kLoadOffset},
                                                           {"MOV64rr", Kind::kCopy},
                                                           {"ADD64rr", Kind::kAdd}};
    if (description.isCall()) return Kind::kCall;
    if (description.isBranch() && description.isBarrier()) return Kind::kJump;
    if (description.isBranch() || description.isReturn()) return Kind::kBranch;
    const auto found = kinds.find(name);
    return found == kinds.end() ? Kind::kOther : found->second;
  }

  // Only the printer knows it.
  uint8_t width_of(const llvm::MCInst& decoded) const {
    static const std::map<std::string_view, uint8_t> widths = {
        {"byte", 1},   {"word", 2},     {"dword", 4},   {"qword", 8},
        {"tbyte", 10}, {"xmmword", 16}, {"ymmword", 32}};
    constexpr uint8_t kWidest = 64;
    std::string text;
    llvm::raw_string_ostream stream(text);
    printer_->printInst(&decoded, 0, "", *subtarget_, stream);
    const std::string_view before = std::string_view(text).substr(0, text.find(" ptr "));
    const auto found = widths.find(before.substr(before.find_last_of(" \t") + 1));
    return found == widths.end() ? kWidest : found->second;
  }

  Instruction describe(const llvm::MCInst& decoded, const Opcode& opcode, uint64_t address,
                       uint8_t size) const {
    const llvm::MCInstrDesc& description = instructions_->get(decoded.getOpcode());
    Instruction result{.address = address,
                       .shape = hash_pair(opcode.hash, decoded.getFlags()),
                       .kind = opcode.kind,
                       .size = size};
    for (unsigned i = 0; i < decoded.getNumOperands(); ++i) {
      const llvm::MCOperand& operand = decoded.getOperand(i);
      const bool is_displacement = std::cmp_equal(i, opcode.displacement);
      if (operand.isReg()) {
        (i < description.getNumDefs() ? result.writes : result.reads) |= bits_[operand.getReg()];
        result.shape = hash_pair(result.shape, operand.getReg());
      } else if (is_displacement && is(decoded.getOperand(i - kDisplacement), rip_)) {
        result.target = address + size + operand.getImm();
        result.width = opcode.width;
      } else if (is_displacement || opcode.kind == Kind::kLoadConstant) {
        result.number = operand.getImm();
        result.has_displacement =
            is_displacement && !is(decoded.getOperand(i - kDisplacement), rsp_);
      } else if (i < description.getNumOperands() &&
                 description.operands()[i].OperandType == llvm::MCOI::OPERAND_PCREL) {
        result.target = address + size + operand.getImm();
      } else {
        result.shape = hash_pair(result.shape, operand.getImm());
      }
    }
    for (const llvm::MCPhysReg number : description.implicit_uses()) result.reads |= bits_[number];
    for (const llvm::MCPhysReg number : description.implicit_defs()) result.writes |= bits_[number];
    return result;
  }

  static bool is(const llvm::MCOperand& operand, unsigned number) {
    return operand.isReg() && operand.getReg() == number;
  }

  const llvm::Target& target_ = x86_target();
  llvm::Triple triple_{kTriple};
  std::unique_ptr<llvm::MCRegisterInfo> registers_{target_.createMCRegInfo(kTriple)};
  std::unique_ptr<llvm::MCAsmInfo> assembly_{target_.createMCAsmInfo(*registers_, kTriple, {})};
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget_{target_.createMCSubtargetInfo(kTriple, "", "")};
  std::unique_ptr<llvm::MCInstrInfo> instructions_{target_.createMCInstrInfo()};
  llvm::MCContext context_{triple_, assembly_.get(), registers_.get(), subtarget_.get()};
  std::unique_ptr<llvm::MCDisassembler> disassembler_{
      target_.createMCDisassembler(*subtarget_, context_)};
  std::unique_ptr<llvm::MCInstPrinter> printer_{
      target_.createMCInstPrinter(triple_, kIntelSyntax, *assembly_, *instructions_, *registers_)};
  std::vector<Opcode> opcodes_;
  std::vector<Registers> bits_;
  unsigned rip_ = 0;
  unsigned rsp_ = 0;
  uint64_t trap_shape_ = hash_pair(hash_text("INT3"), 0);
};

}  // namespace

std::vector<Instruction> disassemble(std::string_view bytes, uint64_t address) {
  thread_local Decoder decoder;
  return decoder.decode(bytes, address);
}

}  // namespace bindsan
