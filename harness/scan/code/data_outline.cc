#include "harness/scan/code/data_outline.h"

#include <algorithm>
#include <cstring>

#include "harness/scan/code/source_places.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

// "count" for "count.3": compilers number what they make up, and a function's static variables.
std::string without_numbers(std::string_view name) {
  std::string result;
  for (const std::string_view part : split(name, '.'))
    result += part.find_first_not_of("0123456789") == std::string_view::npos ? "" : part;
  return result;
}

// The bytes without the zeros that may be padding. Pointers go to the outline instead.
std::string take_pointers(const Image& image, uint64_t address, uint64_t size, Outline& outline) {
  std::string bytes(image.bytes_at(address, size));
  for (auto entry = image.pointers.lower_bound(address);
       entry != image.pointers.end() && entry->first - address < bytes.size(); ++entry) {
    const auto& [place, pointer] = *entry;
    outline.add(place - address);
    outline.add(hash_text(pointer.import));
    outline.add(pointer.offset);
    if (pointer.import.empty()) outline.references.push_back({.address = pointer.address});
    const size_t length = std::min<size_t>(8, bytes.size() - (place - address));
    bytes.replace(place - address, length, length, '\0');
  }
  bytes.resize(bytes.find_last_not_of('\0') + 1);
  return bytes;
}

// UndefinedBehaviorSanitizer's, which says where the check is. No other unnamed data is mutable.
bool is_record_of_check(const Image& image, uint64_t address) {
  const Pointer* file = image.pointer_at(address);
  return file != nullptr && image.section_at(address)->is_mutable &&
         is_source_file(image.text_at(file->address));
}

std::vector<uint64_t> read_offsets(const Image& image, uint64_t address, uint64_t limit) {
  std::vector<uint64_t> targets;
  int32_t offset = 0;
  for (std::string_view bytes = image.bytes_at(address, limit - address);
       bytes.size() >= sizeof(offset); bytes.remove_prefix(sizeof(offset))) {
    std::memcpy(&offset, bytes.data(), sizeof(offset));
    if (offset == 0 || image.section_at(address + offset) == nullptr) break;
    targets.push_back(address + offset);
  }
  return targets;
}

}  // namespace

Outline outline_variable(const Image& image, const Symbol& variable) {
  Outline outline;
  const std::string bytes = take_pointers(image, variable.address, variable.size, outline);
  const Section* section = image.section_at(variable.address);
  // Equal literals are merged under the name of any of them.
  const bool is_literal = section != nullptr && !section->is_mutable &&
                          (variable.name.find('.') != std::string_view::npos ||
                           variable.name.starts_with("__unnamed_"));
  if (!is_literal) outline.add(hash_text(without_numbers(variable.name)));
  if (is_literal && !bytes.empty() && bytes == image.text_at(variable.address)) {
    outline.add(hash_text(without_places(bytes)));
  } else {
    outline.add(hash_text(bytes));
    outline.add(variable.declared_size);
  }
  return outline;
}

Outline outline_constant(const Image& image, uint64_t address, uint64_t size) {
  Outline outline;
  outline.add(hash_text(take_pointers(image, address, size, outline)));
  return outline;
}

Outline outline_unnamed(const Image& image, uint64_t address, uint64_t limit) {
  Outline outline;
  if (is_record_of_check(image, address)) return outline;
  // What looks like a string may be the start of an array, so all up to the limit counts. A string
  // may also go past it, since the linker lets one be the end of another.
  const std::string_view text = image.pointer_at(address) == nullptr ? image.text_at(address) : "";
  const uint64_t size = is_source_file(text) ? text.size() : std::max(limit - address, text.size());
  std::string bytes = take_pointers(image, address, size, outline);
  if (bytes.starts_with(text)) bytes.replace(0, text.size(), without_places(text));
  outline.add(hash_text(bytes));
  return outline;
}

std::optional<Outline> outline_jump_table(const Image& image, const Symbol& function,
                                          uint64_t address, uint64_t limit) {
  constexpr size_t kFewestCases = 3;
  Outline outline;
  size_t cases = 0;
  for (const uint64_t target : read_offsets(image, address, limit)) {
    // A case that cannot happen points to the function's end. GCC moves rare ones out of it.
    if (target - function.address <= function.size) {
      outline.add(target - function.address);
    } else if (const Symbol* part = image.symbol_at(target);
               part != nullptr && part->is_code &&
               part->name.find(".cold") != std::string_view::npos) {
      outline.add(UINT64_MAX);
      outline.references.push_back({.address = target});
    } else if (image.section_at(target)->is_code && cases > 0) {
      outline.is_opaque = true;
    } else {
      break;
    }
    ++cases;
  }
  return cases < kFewestCases ? std::nullopt : std::optional(outline);
}

std::vector<uint64_t> offset_table_targets(const Image& image, uint64_t address, uint64_t limit) {
  std::vector<uint64_t> targets = read_offsets(image, address, limit);
  targets.erase(std::ranges::find_if(
                    targets, [&](uint64_t target) { return image.section_at(target)->is_code; }),
                targets.end());
  // Plain small numbers would point into their own table.
  if (std::ranges::any_of(targets,
                          [&](uint64_t target) { return target - address < 4 * targets.size(); }))
    return {};
  return targets;
}

}  // namespace bindsan
