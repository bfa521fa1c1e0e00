#include <chrono>

#include "harness/check/check.h"
#include "harness/cli/conclusion.h"
#include "harness/support/text.h"

namespace bindsan {

ExitCode check_command(const Target& target, const RunSettings& settings) {
  const auto start = std::chrono::steady_clock::now();
  const CheckResult result = check_target(target, settings.hosts);
  Report report{
      .observations = result.findings,
      .stats = {.seconds =
                    std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
                .functions_total = result.exported}};
  for (Observation& finding : report.observations)
    finding.source = source_line(finding.file, finding.line);
  report.fixed = accept_by_name(settings.accepted, report.observations);
  // What is left out is for fuzz to judge, or for a run that reads the host.
  std::erase_if(report.fixed, [&](const Observation& finding) {
    return !finding.program.empty() || (finding.blame == Blame::Host && settings.hosts.empty());
  });
  std::string counts;
  for (const std::string& note : result.notes) counts += printable(note) + "\n";
  counts += fmt::format("{} and {} checked", counted(result.exported, "exported function"),
                        counted(result.imports, "host declaration"));
  return conclude(report, OutputFolder(settings.out, "check"), counts);
}

}  // namespace bindsan
