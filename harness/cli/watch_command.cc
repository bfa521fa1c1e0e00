#include <fmt/ranges.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "harness/check/linkage.h"
#include "harness/cli/commands.h"
#include "harness/finding/finding.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

// A shell tells a death by Ctrl-C from an exit with 130, so we end as the command did.
int end_like(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(WTERMSIG(status), SIG_DFL);
  std::raise(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

// With no header, it is among the packaged bindings that the other options leave.
WatchTarget find_target(const TargetOptions& named) {
  std::vector<watch::PackagedBinding> candidates;
  if (named.sources.headers.empty()) candidates = watch::packaged_bindings();
  std::erase_if(candidates, [&](const watch::PackagedBinding& binding) {
    // A profile with headers of its own can watch a linked host too.
    return (!named.profile.empty() &&
            (binding.profile.stem() != named.profile || !fs::exists(binding.signatures()))) ||
           (!named.library.empty() && !binding.is_in(named.library));
  });
  if (!candidates.empty() && named.library.empty()) return {.candidates = candidates};
  TargetOptions watched = named;
  watched.runs_programs = false;
  Target target =
      candidates.empty() ? scan_target(watched) : candidates.front().scan(named.library);
  require_matching_abi(target.library);
  return {.named = std::move(target)};
}

std::string count_findings(const Report& report) {
  const std::vector<Finding> findings = findings_of(report.observations);
  const size_t accepted = std::ranges::count(
      findings, Status::Accepted, [](const Finding& finding) { return finding.lead().status; });
  if (accepted == 0) return counted(findings.size(), "finding");
  return fmt::format("{}, and {} in the baseline",
                     counted(findings.size() - accepted, "new finding"), grouped(accepted));
}

// Throws InputError in place of a pass that says nothing.
void require_evidence(const WatchTarget& target, const WatchResult& result,
                      const std::string& program) {
  const Stats& stats = result.report.stats;
  if (stats.shortfall.empty()) return;
  if (stats.calls > 0)
    throw InputError("{}: part of it could not be watched, so this is no pass", program);
  if (!result.library.empty()) {
    throw InputError("{}: {} made no call of it that could be watched, so nothing was tested",
                     result.library, program);
  }
  std::vector<std::string> names;
  names.reserve(target.candidates.size());
  for (const watch::PackagedBinding& binding : target.candidates) names.push_back(binding.library);
  throw InputError(
      "{}: looked up no function of {}, so nothing was tested; for a linked host or another "
      "binding, give --header FILE and --lib FILE",
      program, fmt::join(names, " or "));
}

}  // namespace

int watch_command(const TargetOptions& named, const RunSettings& settings,
                  const WatchOptions& options) {
  const WatchTarget target = find_target(named);
  const OutputFolder folder(settings.out, "watch");
  WatchOptions with_baseline = options;
  with_baseline.accepted = settings.accepted;
  // Standard output is the command's.
  const WatchResult result = watch_target(target, with_baseline, folder, stderr);
  const Stats& stats = result.report.stats;
  fmt::print(stderr, "\nbindsan: watched {} of {}; {}. Report: {}\n", counted(stats.calls, "call"),
             counted(stats.functions_called, "function"), count_findings(result.report),
             (folder.path() / kReportFile).string());
  if (result.report.has_new()) return kFindings;
  if (result.status == 0) require_evidence(target, result, options.command.front());
  return end_like(result.status);
}

}  // namespace bindsan
