#include "harness/cli/conclusion.h"

#include "harness/report/coverage_formats.h"
#include "harness/report/terminal.h"
#include "harness/support/error.h"

namespace bindsan {

ExitCode conclude(const Report& report, const OutputFolder& out, const std::string& counts) {
  out.save_report(report);
  fmt::print("{}", format_report(report, out.path(), counts));
  return report.has_new() ? kFindings : kNothingFound;
}

ExitCode conclude_run(Report report, const OutputFolder& out, const std::string& subject) {
  // In the report, so that its JUnit and SARIF do not pass either.
  std::string& shortfall = report.stats.shortfall;
  if (shortfall.empty() && report.observations.empty() && report.stats.calls == 0)
    shortfall = "no call was made, so nothing was tested";
  std::string counts = format_run(report.stats);
  if (!report.coverage.empty()) counts += "\n" + format_coverage(report.coverage);
  const ExitCode code = conclude(report, out, counts);
  if (code != kFindings && !shortfall.empty()) throw InputError("{}: {}", subject, shortfall);
  return code;
}

}  // namespace bindsan
