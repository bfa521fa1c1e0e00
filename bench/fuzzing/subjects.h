// The bindings that the fuzzing benchmarks run on.
#pragma once

#include <optional>

#include "harness/api/scan.h"

namespace bindsan::bench {

constexpr const char* kNeedsTorchSharp =
    "set BINDSAN_TORCHSHARP_LIBRARY and BINDSAN_TORCHSHARP_HEADERS";

// Those of the specimen's functions that its hand-written target calls.
TargetOptions specimen_tensors();

// Each is nothing without the settings above.
std::optional<TargetOptions> torchsharp();
std::optional<TargetOptions> torchsharp_common_ops();

}  // namespace bindsan::bench
