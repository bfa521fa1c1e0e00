#pragma once

#include "harness/api/model.h"
#include "harness/report/coverage.h"

namespace bindsan {

// Of the library's own source files. Empty unless it has counters, symbols and line tables.
Coverage measure_coverage(const Api& api, const std::string& library,
                          const std::vector<bool>& edges_taken);

}  // namespace bindsan
