#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "harness/support/files.h"

namespace bindsan {

// Code that a line has given rise to.
struct LineRange {
  uint64_t begin = 0;
  uint64_t end = 0;
  uint32_t file = 0;
  uint32_t line = 0;
  bool is_inlined_call = false;  // The code is that of a function which the line calls.
};

struct LineTable {
  std::vector<std::string> files;
  std::vector<LineRange> ranges;
};

// Of the source files that are wanted. Empty if the library has no debug information.
LineTable read_line_table(const fs::path& library,
                          const std::function<bool(const std::string&)>& is_wanted);

}  // namespace bindsan
