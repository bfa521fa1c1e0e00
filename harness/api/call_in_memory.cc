#include "harness/api/call_in_memory.h"

#include <algorithm>

#include "harness/api/raw_values.h"

namespace bindsan {

std::span<const Param> fields_at(const Type& type, const std::byte* base) {
  const auto size = std::ranges::find(type.members, Source::Size, &Param::source);
  if (size == type.members.end()) return type.members;
  return fields_within(type, load_integer(base + size->offset, size->type));
}

std::optional<size_t> CallInMemory::count_at(const Type& array, const std::byte* elements) {
  if (array.length.from != Length::From::Terminator) return element_count(array);
  const std::optional<size_t> size = element_size(array);
  if (!size) return std::nullopt;
  const auto is_zero = [](std::byte byte) { return byte == std::byte{0}; };
  size_t count = 0;
  while (!std::ranges::all_of(std::span(elements + (count * *size), *size), is_zero)) ++count;
  return count;
}

const void* CallInMemory::held_place(int param) const {
  const void* place = place_of(param);
  return params()[param].type.kind == Kind::Pointer ? load_pointer(place) : place;
}

std::optional<int64_t> CallInMemory::number_in(int param) {
  const void* place = held_place(param);
  if (place == nullptr) return std::nullopt;
  return load_integer(place, held_type(params()[param]));
}

std::optional<size_t> CallInMemory::count_in(int param) {
  const void* place = held_place(param);
  const std::byte* elements = place != nullptr ? load_pointer(place) : nullptr;
  return elements != nullptr ? count_at(held_type(params()[param]), elements) : 0;
}

int64_t CallInMemory::element_in(int param, size_t index) {
  const Type& element = held_type(params()[param]).element();
  return load_integer(load_pointer(held_place(param)) + (index * element.size), element);
}

}  // namespace bindsan
