#pragma once

#include <string>
#include <vector>

#include "harness/watch/plan.h"

namespace bindsan::watch {

// NAME=VALUE settings under which a program loads the watching library, and before it, a library
// with a stub for each export of the plan, which is built the first time that it is needed.
std::vector<std::string> preload_environment(const Plan& plan);

// A NAME=VALUE setting that puts `value` first in a list of paths.
std::string prepended(const char* variable, const std::string& value);

}  // namespace bindsan::watch
