#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>

#include "harness/support/hash.h"

namespace bindsan {

// Seeded choices. Unlike <random>'s distributions, a seed means the same with every standard
// library, and seeding is free, which libFuzzer's mutator interface asks for on every call.
class Random {
 public:
  explicit Random(uint64_t seed) : seed_(hash_pair(seed, 0)) {}

  uint64_t next() { return hash_pair(++draws_, seed_); }
  // In [0, bound). The bound is positive.
  size_t below(size_t bound) { return next() % bound; }
  // In [low, high].
  int64_t between(int64_t low, int64_t high) {
    const uint64_t span = static_cast<uint64_t>(high) - static_cast<uint64_t>(low) + 1;
    return static_cast<int64_t>(static_cast<uint64_t>(low) + (span == 0 ? next() : below(span)));
  }
  bool percent(size_t chance) { return below(100) < chance; }

  template <typename Range>
  auto& pick(Range& range) {
    return range[below(std::size(range))];
  }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return std::data(choices)[below(choices.size())];
  }

 private:
  uint64_t seed_;
  uint64_t draws_ = 0;
};

}  // namespace bindsan
