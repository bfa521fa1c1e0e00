// The edge counters of libraries that were built with -fsanitize=fuzzer-no-link.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace bindsan {

// Replaces `edges` with a feature for each edge taken since the last call.
void take_edges(std::vector<uint64_t>& edges);

// From now on, each edge of that library is marked in `taken` when it is taken from its counter, or
// when the process dies of a fault. Returns their number, or zero if they do not fit.
size_t mark_edges_of(const std::string& library, std::span<std::atomic<bool>> taken);

}  // namespace bindsan
