#include "fuzz/edge_coverage.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "harness/support/hash.h"

namespace bindsan {
namespace {

std::vector<std::span<uint8_t>>& counter_arrays() {
  static std::vector<std::span<uint8_t>> arrays;
  return arrays;
}

constexpr size_t kChunk = 64;

bool is_zero_chunk(const uint8_t* counters) {
  uint64_t any = 0;
  for (size_t i = 0; i < kChunk; i += sizeof any) {
    uint64_t word = 0;
    std::memcpy(&word, counters + i, sizeof word);
    any |= word;
  }
  return any == 0;
}

}  // namespace

void take_edges(std::vector<uint64_t>& edges) {
  edges.clear();
  uint64_t library = 0;
  for (const std::span<uint8_t> counters : counter_arrays()) {
    --library;  // Counts down, to stay apart from the features of functions.
    for (size_t start = 0; start < counters.size(); start += kChunk) {
      const size_t end = std::min(start + kChunk, counters.size());
      if (end - start == kChunk && is_zero_chunk(&counters[start])) continue;
      for (size_t edge = start; edge < end; ++edge) {
        if (counters[edge] == 0) continue;
        edges.push_back(hash_pair(library, edge));
        counters[edge] = 0;
      }
    }
  }
}

}  // namespace bindsan

// Each instrumented library calls this when it is loaded.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void __sanitizer_cov_8bit_counters_init(uint8_t* begin, uint8_t* end) {
  auto& arrays = bindsan::counter_arrays();
  if (arrays.empty() || arrays.back().data() != begin) arrays.emplace_back(begin, end);
}
