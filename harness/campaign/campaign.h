// The supervisor of `bindsan fuzz`.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "harness/campaign/guidance.h"
#include "harness/report/output_folder.h"
#include "harness/worker/worker.h"

namespace bindsan {

struct CampaignOptions {
  double seconds = std::numeric_limits<double>::infinity();
  uint64_t programs = std::numeric_limits<uint64_t>::max();
  unsigned jobs = 1;
  uint64_t seed = 0;
  bool misuse = false;
  // Removes the corpus entries of earlier runs that have added nothing to this one.
  bool prunes = false;
  Guidance guidance;
  std::vector<std::string> accepted_programs;  // Run first, so that their bugs keep their ids.
};

// All are called on the thread that runs the campaign.
struct CampaignListener {
  // Several times a second. If it returns false, the campaign ends once saved findings are rerun.
  std::function<bool(const Stats&, size_t findings)> on_progress = [](auto&&...) { return true; };
  std::function<void(const Finding&)> on_finding = [](auto&&) {};
  std::function<void(const std::string&)> on_warning = [](auto&&) {};
};

// Runs the programs saved in `out`, then the sweep, then searches. Findings and the corpus are
// saved as they come. Throws InputError.
Report run_campaign(const PreparedTarget& target, const OutputFolder& out,
                    const CampaignOptions& options, const CampaignListener& listener = {});

}  // namespace bindsan
