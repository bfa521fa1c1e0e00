// A finding is a view over the observations that have one cause and one status. It is for the
// reader, and has no say in the verdict.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "harness/finding/observation.h"

namespace bindsan {

struct Finding {
  std::vector<const Observation*> observations;  // The one that best shows the cause comes first.

  const Observation& lead() const { return *observations.front(); }
  // Through which the cause has also shown.
  std::set<std::string> other_functions() const;
};

// Ranked, with what is new first, and then what does the most harm. They point into the argument.
std::vector<Finding> findings_of(const std::vector<Observation>& observations);
std::vector<Finding> findings_of(std::vector<Observation>&& observations) = delete;

}  // namespace bindsan
