// A run that tested next to nothing must not pass.
#pragma once

#include <string>

#include "harness/report/report.h"

namespace bindsan {

// Empty if the run has tested enough of the functions that it aimed at, or of those that have
// changed. Otherwise it says so, with what holds back the most. `stopped` has those that have lost
// a process.
std::string shortfall_of(const Api& api, const Report& report,
                         const std::set<std::string>& stopped);

}  // namespace bindsan
