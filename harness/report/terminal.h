// Reports for people. Text that comes from the target has its control characters escaped.
#pragma once

#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

#include "harness/api/model.h"
#include "harness/finding/finding.h"
#include "harness/program/trace.h"
#include "harness/report/report.h"
#include "harness/support/files.h"

namespace bindsan {

// All that a maintainer needs to act on it. `out` is the output folder, if it was saved in one.
std::string format_finding(const Finding& finding, const fs::path& out = {});
std::string format_finding(const Observation& observation, const fs::path& out = {});

// In one line, without its end.
std::string format_brief_finding(const Observation& observation);

// "FUNCTION (FILE:LINE)", or as much of that as is known.
std::string format_frame(const Frame& frame);

// A stack of a watched host, whose outer frames matter as much as its inner ones.
std::string format_host_stack(const Stack& stack);

// What a finished run has done, and left undone.
std::string format_run(const Stats& stats);

// The new findings, the worst in full; `counts`; what has changed since the baseline or the base
// library; and last, what to fix first. Its length has a limit.
std::string format_report(const Report& report, const fs::path& out, std::string_view counts);

// Each line of `calls` with what that call gave.
std::string format_trace(std::string_view calls, const std::vector<CallTrace>& trace);

// What will be called, and what is skipped and why.
std::string format_model(const Api& api);

// One line that a terminal shows live, and that a log gets now and then.
class ProgressLine {
 public:
  explicit ProgressLine(std::FILE* stream);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  void update(const Stats& stats, size_t findings);
  // Prints a line that stays.
  void note(const std::string& line);

 private:
  void clear();

  std::FILE* stream_;
  bool is_terminal_;
  double next_log_seconds_ = 0;
};

}  // namespace bindsan
