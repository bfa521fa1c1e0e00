// Findings that a project has accepted, so that only new ones fail its CI.
#pragma once

#include <vector>

#include "harness/report/report.h"
#include "harness/worker/worker.h"

namespace bindsan {

class Baseline {
 public:
  // An empty path accepts nothing. Throws InputError.
  explicit Baseline(const fs::path& file);

  std::vector<std::string> programs() const;

  // Sets is_accepted. Returns those of the baseline that are not among `findings`.
  std::vector<Finding> mark(std::vector<Finding>& findings) const;

 private:
  std::vector<Finding> accepted_;
};

// Those of `unseen` whose program now runs cleanly, or whose function is gone. That a search has
// not come across a bug says nothing.
std::vector<Finding> fixed_among(const std::vector<Finding>& unseen, const PreparedTarget& target);

// Adds the report's findings to the baseline in `file`, and takes out the fixed ones. Returns how
// many it then holds. Throws InputError.
size_t accept_findings(const Report& report, const fs::path& file);

}  // namespace bindsan
