// What holds back the most functions of a model, and so is most worth a line of profile.
#pragma once

#include <string>

#include "harness/api/model.h"

namespace bindsan {

// A line for each of the few worst. Empty if nothing holds back more than one function.
std::string format_blockers(const Api& api);

}  // namespace bindsan
