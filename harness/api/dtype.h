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

  size_t size() const { return size_t{component_size} * components; }
  // Writes size() bytes. Integers saturate.
  void encode(double number, void* destination) const;
};

// Null if the name is no dtype that we can encode.
const Dtype* find_dtype(std::string_view name);

}  // namespace bindsan
