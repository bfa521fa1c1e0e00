// The patterns that need a call that works, and so cannot be part of the sweep.
#pragma once

#include <cstdint>
#include <vector>

#include "fuzz/generator.h"

namespace bindsan {

// The last call of `program` has succeeded. Each of its handles is released in turn, and each of
// the others is then used.
std::vector<Program> with_relatives_released(Generator& generator, Random& random,
                                             const Program& program);

// The last call of `program` has made so many allocations. Each of the first and last few fails in
// turn; those are the binding's own, and the runtime's lie between them.
std::vector<Program> with_allocations_failing(const Program& program, uint32_t allocations);

}  // namespace bindsan
