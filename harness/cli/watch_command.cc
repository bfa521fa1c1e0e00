#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "harness/check/linkage.h"
#include "harness/cli/commands.h"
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

}  // namespace

int watch_command(const TargetOptions& named, const RunSettings& settings,
                  const WatchOptions& options) {
  const Target target = scan_target(named);
  require_matching_abi(target.library);
  const OutputFolder folder(settings.out, "watch");
  // Standard output is the command's.
  const WatchResult result = watch_target(target, options, folder, stderr);
  const Stats& stats = result.stats;
  fmt::print(stderr, "\nbindsan: watched {} of {}; {}. Report: {}\n", counted(stats.calls, "call"),
             counted(stats.functions_called, "function"),
             counted(result.findings.size(), "finding"), (folder.path() / kReportFile).string());
  if (!result.findings.empty()) return kFindings;
  if (stats.calls == 0 && result.status == 0) {
    throw InputError("{}: {} made no call of it that could be watched, so nothing was tested",
                     target.library, options.command.front());
  }
  return end_like(result.status);
}

}  // namespace bindsan
