// The supervisor of `bindsan fuzz`.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "harness/campaign/base_library.h"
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
  std::vector<Observation> accepted;
  const BaseLibrary* base = nullptr;
};

// All are called on the thread that runs the campaign.
struct CampaignListener {
  // Several times a second. If it returns false, the campaign ends once saved findings are rerun.
  std::function<bool(const Stats&, size_t findings)> on_progress = [](auto&&...) { return true; };
  // For each that is new, or has got better evidence.
  std::function<void(const Observation&)> on_observation = [](auto&&) {};
  std::function<void(const std::string&)> on_warning = [](auto&&) {};
};

// Runs the programs of accepted and saved findings, and only then starts the clock. Findings and
// the corpus are saved as they come, and the caller saves the final report. Throws InputError.
Report run_campaign(const PreparedTarget& target, const OutputFolder& out,
                    const CampaignOptions& options, const CampaignListener& listener = {});

}  // namespace bindsan
