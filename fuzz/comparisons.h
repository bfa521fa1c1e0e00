// What the library compares: integers if it was built with -fsanitize=fuzzer-no-link, and in any
// library the arguments of memcmp, strcmp and their kin.
#pragma once

#include <vector>

#include "harness/generator/content/byte_mutator.h"

namespace bindsan {

void start_tracing_comparisons();
// A sample of those since the start.
void stop_tracing_comparisons(std::vector<Comparison>& seen);

}  // namespace bindsan
