// Changes bytes of which nothing is known, in the ways that libFuzzer does.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "harness/support/random.h"

namespace bindsan {

// Two different things that the library has compared. If one came from its input, the other may be
// what it was looking for.
struct Comparison {
  static constexpr size_t kLongest = 32;

  std::string_view side(size_t which) const { return {bytes[which].data(), sizes[which]}; }

  std::array<std::array<char, kLongest>, 2> bytes;
  std::array<uint8_t, 2> sizes;  // Zero if there is none.
  bool is_of_integers;           // Little-endian.
};

// Both may give nothing.
struct Clues {
  std::span<const Comparison> comparisons;
  std::function<std::string_view(Random&)> word = [](Random&) { return std::string_view(); };
};

// One at which a size or an index often goes wrong, or one near `old`.
uint64_t edge_integer(uint64_t old, Random& random);

// With `keeps_size`, no byte moves.
void mutate_bytes(std::string& bytes, bool keeps_size, const Clues& clues, Random& random);

}  // namespace bindsan
