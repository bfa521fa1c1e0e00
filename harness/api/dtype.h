// The element types that tensor runtimes share. A profile maps these names to its own codes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace bindsan {

struct Dtype {
  enum class Encoding : uint8_t { Bool, Integer, Float, BFloat };

  std::string_view name;
  Encoding encoding;
  uint8_t component_size;
  uint8_t components;  // Two for complex numbers.
  // How many elements share size() bytes. Zero if only the library knows, as for strings.
  uint8_t packing = 1;

  size_t size() const { return size_t{component_size} * components; }
  // Writes size() bytes. Integers saturate.
  void encode(double number, void* destination) const;
};

// Null if the name is no dtype that we can encode.
const Dtype* find_dtype(std::string_view name);

// Also those that are given as plain bytes, such as int4. Libraries store these in different ways,
// so only a profile's word counts.
const Dtype* find_stated_dtype(std::string_view name);

}  // namespace bindsan
