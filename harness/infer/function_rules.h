// The conventions of one function, as rules for a profile.
//
// Where its names, annotations and comments leave a doubt, a rule takes the reading that cannot
// give a false finding, and says so. A pointer that gets no rule makes the model skip the function.
#pragma once

#include <string>
#include <vector>

#include "harness/infer/inferred_rule.h"
#include "harness/infer/survey.h"

namespace bindsan {

std::vector<InferredRule> infer_rules(const Survey& survey, const Declaration& function);

}  // namespace bindsan
