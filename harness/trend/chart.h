#pragma once

#include <string>

#include "harness/trend/verdict.h"

namespace bindsan {

// A page with a chart for each series, which needs no other file and no script.
std::string draw_history(const History& history, const std::vector<Verdict>& verdicts);

// "1,230/s, -9.8% against 1,364/s, with noise of 1.1%"
std::string describe(const Verdict& verdict);

}  // namespace bindsan
