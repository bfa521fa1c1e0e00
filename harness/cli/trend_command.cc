#include <algorithm>

#include "harness/cli/commands.h"
#include "harness/support/error.h"
#include "harness/support/text.h"
#include "harness/trend/chart.h"

namespace bindsan {

ExitCode trend_command(const std::vector<fs::path>& paths, const fs::path& out,
                       double threshold_percent) {
  const History history = read_history(files_in(paths, ".json"));
  const std::vector<Verdict> verdicts = judge_newest(history, threshold_percent / 100);
  const fs::path chart = out / "trend.html";
  write_file(chart, draw_history(history, verdicts));
  if (verdicts.empty()) {
    throw InputError(
        "{}: no earlier run has its benchmarks on its hardware ({}), so nothing was "
        "compared. Chart: {}",
        history.newest_file, history.newest_hardware, chart.string());
  }
  for (const Series& series : history.series) {
    if (series.hardware == history.newest_hardware &&
        series.runs.back().file != history.newest_file)
      fmt::print("no longer run: {}\n", printable(series.name));
  }
  size_t slowdowns = 0;
  for (const Verdict& verdict : verdicts) {
    if (!verdict.is_slowdown) continue;
    ++slowdowns;
    fmt::print("slower: {}: {}\n", printable(verdict.series->name), describe(verdict));
  }
  fmt::print("{}: {} in {} on {}\nChart: {}\n", printable(history.newest_file),
             counted(slowdowns, "slowdown"), counted(verdicts.size(), "benchmark"),
             printable(history.newest_hardware), chart.string());
  return slowdowns > 0 ? kFindings : kNothingFound;
}

}  // namespace bindsan
