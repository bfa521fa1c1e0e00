// For the listings of operators and of assemblies.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "harness/support/text.h"

namespace bindsan {

// The number that `text` starts with, or zero.
inline int64_t number_in(std::string_view text) {
  int64_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

// `list` has commas between its words.
inline bool is_listed(std::string_view list, std::string_view word) {
  return std::ranges::count(split(list, ','), word) > 0;
}

}  // namespace bindsan
