// Tells a leak from a cache by running a program again and again.
//
// After a run to warm up, the allocations of one run are noted, then those of a much later one.
// A cache that is filled once allocates in neither. One that keeps its latest entries has dropped
// those of the first by the end. Only a leak leaves survivors of both.
#pragma once

#include <optional>

#include "harness/exec/executor.h"

namespace bindsan {

// More than the entries of any likely cache.
constexpr int kConfirmingLeakRounds = 70'000;

// `rounds_between` is how many runs lie between the two that are noted, time permitting. Any other
// fault that the repeated runs meet is returned too.
std::optional<Fault> find_leak(Executor& executor, const Program& program, int rounds_between);

}  // namespace bindsan
