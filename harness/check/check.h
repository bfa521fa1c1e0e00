// Compares what a binding declares with what it exports, links and is imported as. Calls nothing.
#pragma once

#include <string>
#include <vector>

#include "harness/api/target.h"
#include "harness/finding/observation.h"

namespace bindsan {

struct CheckResult {
  std::vector<Observation> findings;
  size_t exported = 0;
  size_t imports = 0;              // The host's declarations of this library's functions.
  std::vector<std::string> notes;  // What could not be checked.
};

// `hosts` are source files, or folders of them. Throws InputError.
CheckResult check_target(const Target& target, const std::vector<fs::path>& hosts);

}  // namespace bindsan
