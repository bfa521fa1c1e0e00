// A crash that rests on a guess about the contract is a question for the user, and not a finding.
#pragma once

#include <vector>

#include "harness/api/target.h"
#include "harness/finding/observation.h"

namespace bindsan {

// Runs the program of each new observation under the other readings of the rules that it rests on.
// If one makes it go away, it becomes a question. Throws InputError.
void turn_guesses_into_questions(const Target& target, Limits limits,
                                 std::vector<Observation>& observations);

}  // namespace bindsan
