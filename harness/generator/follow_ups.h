// The patterns that need a call that works, and so cannot be part of the sweep.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "harness/generator/generator.h"

namespace bindsan {

// The last call of `program` has succeeded. Each of its handles is released in turn, and each of
// the others is then used.
std::vector<Program> with_relatives_released(Generator& generator, Random& random,
                                             const Program& program);

// The same calls on tensors that require gradients, and then a backward pass from the result of the
// last. If that is no tensor, the pass is from an earlier one, and the last call is made again.
// Nothing if the profile does not say how.
std::optional<Program> with_backward_pass(Generator& generator, const Program& program);

// The last call of `program` has succeeded. Each of its integers is given an extreme value in turn,
// which then gets past the checks on all the others.
std::vector<Program> with_extreme_integers(const Api& api, const Program& program);

// The last call of `program` has made so many allocations. Each of the first and last few fails in
// turn; those are the binding's own, and the runtime's lie between them.
std::vector<Program> with_allocations_failing(const Program& program, uint32_t allocations);

// The first word that an error message quotes, and that is no string of the program; or nothing.
std::string missing_word(const Api& api, const Program& program, std::string_view message);

// The last call of `program` has failed, perhaps for want of something that its object was to be
// given. Each setter that takes a handle, or a string for which there is `word`, is called first in
// turn.
std::vector<Program> with_setter_first(Generator& generator, const Program& program,
                                       const std::string& word);

// Tells apart the things that a call can set by a name from its hints, such as a dataset's labels.
// Zero if it sets none.
uint64_t setting_made_by(const Api& api, const Call& call);

// The program, and then each function that runs an object.
std::vector<Program> with_each_run(Generator& generator, const Program& program);

}  // namespace bindsan
