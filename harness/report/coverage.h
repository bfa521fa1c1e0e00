// Which of the binding's own lines and branches a run has reached.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace bindsan {

struct LineCoverage {
  bool has_run = false;
  std::vector<bool> branches;  // Whether each way that starts on the line was taken.
};

// By file, and by line. Only lines that have code are there.
using Coverage = std::map<std::string, std::map<uint32_t, LineCoverage>>;

}  // namespace bindsan
