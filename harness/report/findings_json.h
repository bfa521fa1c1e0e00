// findings.json, and baselines, which are the same with fewer fields.
#pragma once

#include "harness/report/report.h"
#include "harness/support/json_file.h"

namespace bindsan {

// All its text is valid UTF-8.
Json report_json(const Report& report);

// Without what differs from one machine or build to the next, so that it suits version control.
Json baseline_json(const std::vector<Observation>& observations);

// Either of the above. Observations come without what has a file of its own. Throws InputError.
Report read_report(const fs::path& file);

}  // namespace bindsan
