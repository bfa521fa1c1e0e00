// What a command has found. Every format is written from this.
#pragma once

#include <vector>

#include "harness/finding/finding.h"
#include "harness/report/stats.h"

namespace bindsan {

struct Report {
  std::vector<Finding> findings;
  Stats stats;
  std::vector<Finding> fixed;  // Those of the baseline that were shown to be gone.
};

}  // namespace bindsan
