#pragma once

namespace bindsan::bench {

// Of the "calls" workload: a third each make, use and release a handle.
constexpr int kCallsInBatch = 300'000;

}  // namespace bindsan::bench
