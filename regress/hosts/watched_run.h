#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "harness/support/files.h"
#include "harness/support/process.h"

namespace bindsan {

using Arguments = std::vector<std::string>;

Arguments operator+(Arguments first, const Arguments& second);

struct ReportedStack {
  std::string thread;
  std::vector<std::string> functions;
};

struct ReportedFinding {
  std::string id;
  std::string label;  // "KIND FUNCTION BLAME"
  std::string summary;
  std::string program;
  std::vector<std::pair<std::string, ReportedStack>> stacks;

  // Empty if there is none.
  ReportedStack stack(const std::string& event) const;
};

// A run of `bindsan watch`, with what its findings.json says.
struct WatchedRun : CommandResult {
  WatchedRun(const Arguments& options, const Arguments& command);

  std::vector<std::string> labels() const;
  // The text of all that --record has saved.
  std::string seeds() const;

  TemporaryFolder out;
  nlohmann::json report;
  std::vector<ReportedFinding> findings;
  uint64_t calls = 0;
};

}  // namespace bindsan
