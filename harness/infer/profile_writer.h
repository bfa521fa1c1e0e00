#pragma once

#include <string>
#include <vector>

#include "harness/infer/function_rules.h"

namespace bindsan {

// A profile for people to read and edit. `base` is the built-in profile that it extends.
std::string write_profile(const Survey& survey, const std::vector<InferredRule>& rules,
                          std::string_view base);

}  // namespace bindsan
