// What each command of `bindsan` does, once its arguments are parsed.
#pragma once

#include <vector>

#include "harness/campaign/campaign.h"
#include "harness/report/baseline.h"
#include "harness/scan/scan.h"
#include "harness/watch/watch.h"

namespace bindsan {

enum ExitCode : uint8_t { kNothingFound = 0, kFindings = 1, kBadInput = 2, kInternalFailure = 3 };

// What the commands that give a verdict have in common.
struct RunSettings {
  fs::path out = "bindsan-out";
  std::vector<Observation> accepted;
  fs::path base;
  Limits limits;
  std::vector<fs::path> hosts;  // Source files of the host, or folders of them.
  bool names_files = false;     // Those of a target may also be left from an earlier run.
};

// Each throws InputError. An empty path asks for no such file.
ExitCode scan_command(const Target& target, const fs::path& profile_file,
                      const fs::path& target_file);
ExitCode fuzz_command(const Target& target, const RunSettings& settings, CampaignOptions options);
ExitCode replay_command(const Target& target, const RunSettings& settings,
                        const std::vector<fs::path>& paths);
ExitCode check_command(const Target& target, const RunSettings& settings);
ExitCode merge_command(const std::vector<fs::path>& shards, const RunSettings& settings);
ExitCode accept_command(const fs::path& out, const fs::path& baseline_file);
ExitCode trend_command(const std::vector<fs::path>& paths, const fs::path& out,
                       double threshold_percent);
// With no finding, it ends as the command did: with its exit status, or by its signal.
int watch_command(const TargetOptions& named, const RunSettings& settings,
                  const WatchOptions& options);

}  // namespace bindsan
