// The bindings that the fuzzing benchmarks run on.
#pragma once

#include <optional>

#include "harness/scan/scan.h"

namespace bindsan::bench {

// Those of the specimen's functions that its hand-written target calls.
TargetOptions specimen_tensors();

// Each is nothing unless its library and headers are set, as for the tests.
std::optional<TargetOptions> tch();
std::optional<TargetOptions> torchsharp();
std::optional<TargetOptions> torchsharp_common_ops();

}  // namespace bindsan::bench
