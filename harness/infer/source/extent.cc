#include "harness/infer/source/extent.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/api/model.h"

namespace bindsan {
namespace {

// Nothing unless all of its symbols stand beside the pointer, where a profile can name them.
Extent described(const Slot& slot, const Polynomial& length) {
  Extent extent{.text = length.text()};
  for (const std::string& symbol : length.symbols()) {
    if (slot.prefix.empty() && symbol.starts_with("product(")) continue;
    if (!symbol.starts_with(slot.prefix)) return {};
    const std::string name = symbol.substr(slot.prefix.size());
    if (index_by_name(slot.siblings, name) == kNone) return {};
    extent.numbers.insert(name);
    extent.is_multiple =
        length.symbols().size() == 1 && !(length - Polynomial(symbol)).constant().has_value();
  }
  while (!slot.prefix.empty() && extent.text.find(slot.prefix) != std::string::npos) {
    extent.text.erase(extent.text.find(slot.prefix), slot.prefix.size());
  }
  return extent;
}

// A reach of n - 1 is within an array of n.
Polynomial rounded_up(const Polynomial& length) {
  const std::set<std::string> symbols = length.symbols();
  if (symbols.size() != 1) return length;
  const Polynomial whole(*symbols.begin());
  return (whole - length).constant().value_or(0) > 0 ? whole : length;
}

}  // namespace

Extent extent_reached(const Slot& slot, const ArgumentFacts& facts) {
  std::vector<Polynomial> ends;
  for (const Access& access : facts.accesses) {
    if (!access.end) return {};
    const auto covers_it = [&](const Polynomial& end) { return end.covers(*access.end); };
    if (std::ranges::any_of(ends, covers_it)) continue;
    std::erase_if(ends, [&](const Polynomial& end) { return access.end->covers(end); });
    ends.push_back(*access.end);
  }
  // Where an argument gives the length, to read p[0] without asking is a missing check.
  const auto is_fixed = [](const Polynomial& end) { return end.constant().has_value(); };
  if (!std::ranges::all_of(ends, is_fixed)) std::erase_if(ends, is_fixed);
  Polynomial bytes;
  for (const Polynomial& end : ends) bytes = bytes + end;
  if (!bytes.is_modest() || bytes.constant().value_or(1) <= 0) return {};

  const CType& element = slot.field().type.pointee();
  const std::optional<Polynomial> count = bytes.divided_by(std::max<int64_t>(element.size, 1));
  Extent extent = described(slot, rounded_up(count.value_or(bytes)));
  extent.in_bytes = !count || element.kind == CType::Kind::Void;
  return extent;
}

Extent extent_wrapped(const Slot& slot, const Wrapping& wrapping) {
  // The offset counts bytes, so as elements it leaves room to spare.
  if (wrapping.count) return described(slot, *wrapping.count + wrapping.offset);
  const auto is_array = [&](const std::string& name) {
    const int index = index_by_name(slot.siblings, name);
    return index != kNone && slot.siblings[index].type.points_to(CType::Kind::Int);
  };
  Extent extent = described(slot, wrapping.offset);
  if (extent.text.empty() || !is_array(wrapping.shape) ||
      (wrapping.has_strides && !is_array(wrapping.strides))) {
    return {};
  }
  const std::string elements = wrapping.has_strides
                                   ? fmt::format("span({}, {})", wrapping.shape, wrapping.strides)
                                   : fmt::format("product({})", wrapping.shape);
  extent.text = extent.text == "0" ? elements : elements + " + " + extent.text;
  return extent;
}

}  // namespace bindsan
