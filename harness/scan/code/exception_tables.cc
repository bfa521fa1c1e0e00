#include "harness/scan/code/exception_tables.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/DebugInfo/DWARF/DWARFDataExtractor.h>
#include <llvm/DebugInfo/DWARF/DWARFDebugFrame.h>

#include <algorithm>
#include <set>
#include <stdexcept>

namespace bindsan {
namespace {

namespace dwarf = llvm::dwarf;

// The language-specific data of the Itanium C++ ABI. LLVM writes it, but has no reader.
class Table {
 public:
  Table(const Image& image, uint64_t address)
      : address_(address), data_(image.bytes_at(address), true, 8) {
    read();
  }

  const Outline& outline() const { return outline_; }
  const std::vector<CallSite>& sites() const { return sites_; }

 private:
  void read() {
    uint64_t at = 0;
    // Only code that is split into sections names a base for its landing pads.
    outline_.is_opaque = data_.getU8(&at) != dwarf::DW_EH_PE_omit;
    type_encoding_ = data_.getU8(&at);
    if (type_encoding_ != dwarf::DW_EH_PE_omit) {
      types_ = data_.getULEB128(&at);
      types_ += at;
    }
    const uint8_t encoding = data_.getU8(&at);
    uint64_t actions = data_.getULEB128(&at);
    actions += at;
    while (at < actions && !outline_.is_opaque) {
      const uint64_t before = at;
      CallSite& site = sites_.emplace_back();
      for (uint64_t* field : {&site.start, &site.length, &site.landing_pad})
        outline_.add(*field = data_.getEncodedPointer(&at, encoding, 0).value_or(0));
      const uint64_t action = data_.getULEB128(&at);
      if (action != 0) add_actions(actions + action - 1);
      if (at == before) outline_.is_opaque = true;
    }
  }

  void add_actions(uint64_t at) {
    for (std::set<uint64_t> seen; seen.insert(at).second;) {
      const int64_t filter = data_.getSLEB128(&at);
      outline_.add(filter);
      if (filter > 0) add_type(filter);
      if (filter < 0) {
        uint64_t allowed = types_ - filter - 1;
        while (const uint64_t type = data_.getULEB128(&allowed)) add_type(type);
      }
      uint64_t after = at;
      const int64_t next = data_.getSLEB128(&after);
      if (next == 0) return;
      at += next;
    }
  }

  void add_type(uint64_t index) {
    if (type_encoding_ !=
        (dwarf::DW_EH_PE_indirect | dwarf::DW_EH_PE_pcrel | dwarf::DW_EH_PE_sdata4)) {
      outline_.is_opaque = true;
      return;
    }
    uint64_t at = types_ - (4 * index);
    const uint64_t place = address_ + at;
    const int64_t offset = data_.getSigned(&at, 4);
    // Null stands for catch (...).
    outline_.add(offset == 0 ? 0 : 1);
    if (offset != 0) outline_.references.push_back({.address = place + offset, .width = 8});
  }

  uint64_t address_;
  llvm::DWARFDataExtractor data_;
  uint8_t type_encoding_ = 0;
  uint64_t types_ = 0;
  Outline outline_;
  std::vector<CallSite> sites_;
};

template <typename Part>
std::unordered_map<uint64_t, Part> read_tables(const Image& image,
                                               const Part& (Table::*part)() const) {
  std::unordered_map<uint64_t, Part> tables;
  const auto section = std::ranges::find(image.sections, ".eh_frame", &Section::name);
  if (section == image.sections.end()) return tables;
  llvm::DWARFDebugFrame frames(llvm::Triple::x86_64, true, section->address);
  if (llvm::Error error = frames.parse({section->bytes, true, 8}))
    throw std::invalid_argument(llvm::toString(std::move(error)));
  for (const dwarf::FrameEntry& entry : frames.entries()) {
    const auto* frame = llvm::dyn_cast<dwarf::FDE>(&entry);
    if (frame == nullptr) continue;
    // An empty outline counts too: an exception cannot pass a function that has no frame.
    Part& table = tables[frame->getInitialLocation()];
    if (const std::optional<uint64_t> address = frame->getLSDAAddress())
      table = (Table(image, *address).*part)();
  }
  return tables;
}

}  // namespace

std::unordered_map<uint64_t, Outline> outline_exception_tables(const Image& image) {
  return read_tables(image, &Table::outline);
}

std::unordered_map<uint64_t, std::vector<CallSite>> call_sites_of(const Image& image) {
  return read_tables(image, &Table::sites);
}

}  // namespace bindsan
