// Which line of a watched program holds how much.
#pragma once

#include <string>
#include <vector>

#include "harness/finding/fault.h"
#include "harness/report/memory_figures.h"
#include "harness/support/json_file.h"

namespace bindsan {

constexpr const char* kMemoryFile = "memory.speedscope.json";

struct MemoryUse {
  Holding at_peak{};
  Holding at_end{};     // Without `waiting`.
  Holding waiting{};    // At the end, only for a finalizer.
  Holding finalized{};  // All that finalizers released along the way.

  MemoryUse& operator+=(const MemoryUse& other);
};

// The calls that a line has made by one path.
struct MemoryPath {
  std::string function;  // Of the binding.
  std::string test;
  Stack stack;
  MemoryUse use;
};

struct MemoryLine {
  Frame place;  // The user's own.
  std::string source;
  MemoryUse use;
  std::vector<MemoryPath> paths;  // The largest at the end comes first.
  std::vector<int64_t> growth;    // Bytes along the timeline, if it was ever among the largest.
};

// Of one process.
struct MemoryProfile {
  int process = 0;
  bool has_exited = false;
  bool has_finalizers = false;
  bool is_settled = false;  // So that `waiting` is known, and `at_end` is leaked.
  std::string problem;      // Why there are no bytes.
  MemoryUse use;
  std::vector<MemoryLevel> timeline;
  std::vector<MemoryLine> lines;  // The largest first.
};

// "80.0 MiB", "4 B".
std::string format_bytes(int64_t bytes);

// The totals and the largest lines.
std::string format_memory(const MemoryProfile& profile);

// For findings.json.
Json memory_json(const MemoryProfile& profile);

// A file for speedscope, with a flame graph for the peak, the end and what waits.
std::string format_speedscope(const std::vector<MemoryProfile>& profiles);

}  // namespace bindsan
