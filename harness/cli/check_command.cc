#include <chrono>

#include "harness/check/check.h"
#include "harness/cli/commands.h"
#include "harness/report/terminal.h"
#include "harness/support/text.h"

namespace bindsan {

ExitCode check_command(const Target& target, const fs::path& out,
                       const std::vector<fs::path>& hosts) {
  const auto start = std::chrono::steady_clock::now();
  const CheckResult result = check_target(target, hosts);
  OutputFolder(out).save_report(
      result.findings,
      {.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
       .functions_total = result.exported});
  for (const Finding& finding : result.findings) fmt::print("{}\n", format_finding(finding));
  for (const std::string& note : result.notes) fmt::print("{}\n", printable(note));
  fmt::print("{} and {} checked\n{}\nReport: {}\n", counted(result.exported, "exported function"),
             counted(result.imports, "host declaration"),
             counted(result.findings.size(), "finding"), (out / "findings.json").string());
  return result.findings.empty() ? kNothingFound : kFindings;
}

}  // namespace bindsan
