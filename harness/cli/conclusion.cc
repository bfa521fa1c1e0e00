#include "harness/cli/conclusion.h"

#include <algorithm>

#include "harness/report/terminal.h"

namespace bindsan {

ExitCode conclude(const Report& report, const OutputFolder& out, const std::string& counts) {
  out.save_report(report);
  for (const Finding& finding : report.findings) {
    if (!finding.is_accepted) fmt::print("\n{}", format_finding(finding, out.path()));
  }
  fmt::print("\n{}\n{}Report: {} and {}\n", counts, format_verdict(report),
             (out.path() / kReportFile).string(), (out.path() / kPageFile).string());
  return std::ranges::all_of(report.findings, &Finding::is_accepted) ? kNothingFound : kFindings;
}

}  // namespace bindsan
