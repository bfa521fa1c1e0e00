#include <chrono>

#include "harness/check/check.h"
#include "harness/cli/conclusion.h"
#include "harness/support/text.h"

namespace bindsan {

ExitCode check_command(const Target& target, const fs::path& out, const Baseline& baseline,
                       const std::vector<fs::path>& hosts) {
  const auto start = std::chrono::steady_clock::now();
  const CheckResult result = check_target(target, hosts);
  Report report{
      .findings = result.findings,
      .stats = {.seconds =
                    std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
                .functions_total = result.exported}};
  report.fixed = baseline.mark(report.findings);
  // What is left out is for fuzz to judge, or for a run that reads the host.
  std::erase_if(report.fixed, [&](const Finding& finding) {
    return !finding.program.empty() || (finding.blame == Blame::Host && hosts.empty());
  });
  std::string counts;
  for (const std::string& note : result.notes) counts += printable(note) + "\n";
  counts += fmt::format("{} and {} checked", counted(result.exported, "exported function"),
                        counted(result.imports, "host declaration"));
  return conclude(report, OutputFolder(out), counts);
}

}  // namespace bindsan
