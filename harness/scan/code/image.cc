#include "harness/scan/code/image.h"

#include <algorithm>

namespace bindsan {
namespace {

template <typename Range>
const Range* holder_of(const std::vector<Range>& ranges, uint64_t address) {
  const auto next = std::ranges::upper_bound(ranges, address, {}, &Range::address);
  if (next == ranges.begin()) return nullptr;
  const Range& range = *std::prev(next);
  return address - range.address < range.size ? &range : nullptr;
}

}  // namespace

const Section* Image::section_at(uint64_t address) const { return holder_of(sections, address); }

const Symbol* Image::symbol_at(uint64_t address) const { return holder_of(symbols, address); }

const Pointer* Image::pointer_at(uint64_t address) const {
  const auto found = pointers.find(address);
  return found == pointers.end() ? nullptr : &found->second;
}

bool Image::is_sanitizer_data(uint64_t address) const {
  const Section* section = section_at(address);
  return section != nullptr &&
         (section->name.starts_with("__sancov_") || section->name == "asan_globals");
}

std::string_view Image::bytes_at(uint64_t address, uint64_t size) const {
  const Section* section = section_at(address);
  if (section == nullptr || section->bytes.empty()) return "";
  return section->bytes.substr(address - section->address, size);
}

std::string_view Image::text_at(uint64_t address) const {
  const std::string_view bytes = bytes_at(address);
  const std::string_view::const_iterator end = std::ranges::find_if(
      bytes, [](unsigned char c) { return c < ' ' && (c < '\t' || c > '\r') && c != '\033'; });
  if (end == bytes.end() || *end != '\0') return "";
  return {bytes.begin(), end};
}

}  // namespace bindsan
