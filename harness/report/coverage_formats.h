#pragma once

#include "harness/report/coverage.h"
#include "harness/support/json_file.h"

namespace bindsan {

// A count is 1 for what has run, since how often is not known.
std::string format_lcov(const Coverage& coverage);

// For the page: each file with its counts, and its text if that can be read.
Json coverage_json(const Coverage& coverage);

// The numbers of lines and branches, and of those that were reached.
Json coverage_counts(const Coverage& coverage);

// One line for the terminal.
std::string format_coverage(const Coverage& coverage);

}  // namespace bindsan
