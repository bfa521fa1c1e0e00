#include "harness/cli/conclusion.h"

#include "harness/report/terminal.h"
#include "harness/support/error.h"

namespace bindsan {

ExitCode conclude(const Report& report, const OutputFolder& out, const std::string& counts) {
  out.save_report(report);
  fmt::print("{}", format_report(report, out.path(), counts));
  return report.has_new() ? kFindings : kNothingFound;
}

ExitCode conclude_run(const Report& report, const OutputFolder& out, const std::string& subject) {
  const ExitCode code = conclude(report, out, format_run(report.stats));
  if (code == kFindings) return code;
  if (!report.stats.shortfall.empty()) throw InputError("{}: {}", subject, report.stats.shortfall);
  if (report.observations.empty() && report.stats.calls == 0)
    throw InputError("{}: no call was made, so nothing was tested", subject);
  return code;
}

}  // namespace bindsan
