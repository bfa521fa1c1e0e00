// What is worth trying on a member of an assembly once it works: all that safe C# can do to it.
#pragma once

#include <vector>

#include "harness/generator/generator.h"

namespace bindsan {

// Each is `program` with one change at its last call: a collection inside it, an object that is
// disposed of or dropped before or after it, a null, a shorter array or an extreme integer.
std::vector<Program> with_worst_moments(Generator& generator, const Program& program);

}  // namespace bindsan
