// Runs a program with the binding's functions wrapped, and reports how it misuses handles.
#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "harness/api/target.h"
#include "harness/report/output_folder.h"

namespace bindsan {

struct WatchOptions {
  std::vector<std::string> command;
  size_t quarantine = size_t{1} << 16;  // How many released handles are remembered.
  bool records_calls = false;
  bool reports_leaks = false;  // As findings, and not just in the summary.
};

struct WatchResult {
  int status = 0;  // The command's, as waitpid gives it.
  std::vector<Observation> findings;
  Stats stats;
};

// Writes findings to `log` as they happen, and the rest when the command has ended. Throws
// InputError.
WatchResult watch_target(const Target& target, const WatchOptions& options, const OutputFolder& out,
                         std::FILE* log);

}  // namespace bindsan
