// Findings that a project has accepted, so that only new ones fail its CI.
#pragma once

#include <vector>

#include "harness/report/report.h"
#include "harness/support/files.h"

namespace bindsan {

// An empty path accepts nothing. Throws InputError.
std::vector<Observation> read_baseline(const fs::path& file);

// For commands that run no program. Returns those of `accepted` that were not met.
std::vector<Observation> accept_by_name(const std::vector<Observation>& accepted,
                                        std::vector<Observation>& observations);

// Adds the report's observations to the baseline in `file`, and takes out the fixed ones. Returns
// how many it then holds. Throws InputError.
size_t accept_findings(const Report& report, const fs::path& file);

}  // namespace bindsan
