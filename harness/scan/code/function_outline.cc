#include "harness/scan/code/function_outline.h"

#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include "harness/scan/code/disassembler.h"
#include "harness/scan/code/source_places.h"
#include "harness/scan/code/stubs.h"

namespace bindsan {
namespace {

using Kind = Instruction::Kind;

bool holds_number(std::string_view bytes, int32_t number) {
  const auto encoded = std::bit_cast<std::array<char, 4>>(number);
  return bytes.find(std::string_view(encoded.data(), encoded.size())) != std::string_view::npos;
}

// The tables in `table + table[i]`, which is how a switch finds its code or its strings.
std::vector<uint64_t> find_offset_tables(const std::vector<Instruction>& code) {
  std::vector<uint64_t> tables;
  std::array<uint64_t, 16> addresses{};
  Registers offsets = 0;
  for (const Instruction& step : code) {
    if (step.kind == Kind::kAdd && (step.reads & offsets) != 0 && (step.reads & ~offsets) != 0)
      tables.push_back(addresses[std::countr_zero<Registers>(step.reads & ~offsets)]);
    offsets = step.kind == Kind::kLoadOffset ? offsets | step.writes : offsets & ~step.writes;
    for (Registers rest = step.writes; rest != 0; rest &= rest - 1)
      addresses[std::countr_zero(rest)] = step.kind == Kind::kLoadAddress ? step.target : 0;
  }
  return tables;
}

// Whether it asks for all of the library's thread-local variables. To ask for one has a prefix.
bool asks_for_thread_locals(const Image& image, const Instruction& step) {
  constexpr int kSizeWithoutPrefix = 7;
  if (step.kind != Kind::kLoadAddress || step.target == 0 || step.size != kSizeWithoutPrefix)
    return false;
  const Pointer* slot = image.pointer_at(step.target);
  return slot != nullptr && slot->is_own_module;
}

// An offset that the linker filled in takes four bytes, however small it is.
bool is_thread_local_offset(const Image& image, const Instruction& step) {
  return step.has_displacement && image.symbol_at(kThreadLocals + step.number) != nullptr &&
         holds_number(image.bytes_at(step.address, step.size), step.number);
}

// Each file that uses a thread-local variable has its own form of a function that finds it, and
// the linker keeps the first. The variable's address, if the function does nothing but find it.
std::optional<uint64_t> variable_of_wrapper(const Image& image, const Symbol& function,
                                            const Outline& outline) {
  if (!function.name.starts_with("_ZTW")) return std::nullopt;
  std::set<uint64_t> used;
  for (const Reference& reference : outline.references) {
    const Pointer* slot =
        image.pointer_at(slot_of_stub(image, reference.address).value_or(reference.address));
    if (image.is_sanitizer_data(reference.address) || (slot != nullptr && !slot->import.empty()))
      continue;
    used.insert(slot != nullptr && reference.address < kThreadLocals ? slot->address
                                                                     : reference.address);
  }
  if (used.size() != 1 || *used.begin() < kThreadLocals) return std::nullopt;
  return *used.begin();
}

}  // namespace

Outline outline_function(const Image& image, const Symbol& function) {
  constexpr int32_t kFrameMagic = 0x41b58ab3;
  const std::string_view bytes = image.bytes_at(function.address, function.size);
  std::vector<Instruction> code = disassemble(bytes, function.address);
  erase_line_arguments(code, image);
  const std::vector<uint64_t> tables = find_offset_tables(code);
  const bool describes_frame = holds_number(bytes, kFrameMagic);
  const bool has_thread_locals = std::ranges::any_of(
      code, [&](const Instruction& step) { return asks_for_thread_locals(image, step); });

  Outline outline;
  const auto patch = image.pointers.lower_bound(function.address);
  outline.is_opaque =
      code.empty() || code.back().kind == Kind::kInvalid ||
      (patch != image.pointers.end() && patch->first - function.address < function.size);
  for (const Instruction& step : code) {
    outline.add(step.shape);
    if (has_thread_locals && is_thread_local_offset(image, step)) {
      outline.references.push_back({.address = kThreadLocals + step.number});
      continue;
    }
    outline.add(step.number);
    if (step.target == 0 || (has_thread_locals && asks_for_thread_locals(image, step))) continue;
    if (step.is_direct_transfer() && step.target - function.address < function.size) {
      outline.add(std::ranges::lower_bound(code, step.target, {}, &Instruction::address) -
                  code.begin());
      continue;
    }
    outline.references.push_back(
        {.address = step.target,
         .width = step.width,
         .is_offset_table = step.kind == Kind::kLoadAddress &&
                            std::ranges::find(tables, step.target) != tables.end(),
         .is_noise = describes_frame && step.kind == Kind::kLoadAddress &&
                     is_frame_description(image.text_at(step.target))});
  }
  if (const std::optional<uint64_t> variable = variable_of_wrapper(image, function, outline))
    return {.references = {{.address = *variable}}};
  return outline;
}

}  // namespace bindsan
