// The edge counters of libraries that were built with -fsanitize=fuzzer-no-link.
#pragma once

#include <cstdint>
#include <vector>

namespace bindsan {

// Replaces `edges` with a feature for each edge taken since the last call.
void take_edges(std::vector<uint64_t>& edges);

}  // namespace bindsan
