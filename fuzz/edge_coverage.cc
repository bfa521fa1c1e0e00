#include "fuzz/edge_coverage.h"

#include <dlfcn.h>
#include <sanitizer/common_interface_defs.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "harness/support/files.h"
#include "harness/support/hash.h"

namespace bindsan {
namespace {

std::vector<std::span<uint8_t>>& counter_arrays() {
  static std::vector<std::span<uint8_t>> arrays;
  return arrays;
}

// Those of the binding itself, and their marks.
std::span<uint8_t> marked_counters;
std::span<std::atomic<bool>> marks;

// It is read first, so that the jobs do not fight over its line of cache.
void mark(size_t edge) {
  if (!marks[edge].load(std::memory_order_relaxed)) marks[edge] = true;
}

void mark_last_edges() {
  for (size_t edge = 0; edge < marked_counters.size(); ++edge) {
    if (marked_counters[edge] != 0) mark(edge);
  }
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
        if (counters.data() == marked_counters.data()) mark(edge);
      }
    }
  }
}

size_t mark_edges_of(const std::string& library, std::span<std::atomic<bool>> taken) {
  for (const std::span<uint8_t> counters : counter_arrays()) {
    Dl_info holder{};
    std::error_code missing;
    if (dladdr(counters.data(), &holder) != 0 && counters.size() <= taken.size() &&
        fs::equivalent(holder.dli_fname, library, missing))
      marked_counters = counters;
  }
  marks = taken;
  __sanitizer_set_death_callback(mark_last_edges);
  return marked_counters.size();
}

}  // namespace bindsan

// Each instrumented library calls this when it is loaded.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void __sanitizer_cov_8bit_counters_init(uint8_t* begin, uint8_t* end) {
  auto& arrays = bindsan::counter_arrays();
  if (arrays.empty() || arrays.back().data() != begin) arrays.emplace_back(begin, end);
}
