// Integers and pointers as they lie in memory, aligned or not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "harness/api/model.h"

namespace bindsan {

inline int64_t load_integer(const void* place, const Type& type) {
  uint64_t bits = 0;
  std::memcpy(&bits, place, type.size);
  const uint32_t unused = 64 - (8 * type.size);
  return type.is_signed ? static_cast<int64_t>(bits << unused) >> unused
                        : static_cast<int64_t>(bits);
}

inline void store_integer(void* place, size_t size, int64_t value) {
  std::memcpy(place, &value, size);
}

inline std::byte* load_pointer(const void* place) {
  std::byte* pointer = nullptr;
  std::memcpy(static_cast<void*>(&pointer), place, sizeof pointer);
  return pointer;
}

inline void store_pointer(void* place, const void* pointer) {
  std::memcpy(place, static_cast<const void*>(&pointer), sizeof pointer);
}

}  // namespace bindsan
