// Runs a program with the binding's functions wrapped, and reports how it misuses handles.
#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "harness/api/target.h"
#include "harness/report/output_folder.h"
#include "harness/watch/packaged.h"

namespace bindsan {

struct WatchOptions {
  std::vector<std::string> command;
  size_t quarantine = size_t{1} << 16;  // How many released handles are remembered.
  bool records_calls = false;
  bool reports_leaks = false;  // As findings, and not just in the summary.
  bool stresses = false;
  std::vector<Observation> accepted;
};

// A binding that the user has named, or else the first of the candidates that the command uses.
struct WatchTarget {
  std::optional<Target> named;
  std::vector<watch::PackagedBinding> candidates;
};

struct WatchResult {
  int status = 0;       // The command's, as waitpid gives it.
  std::string library;  // Empty if the command used no candidate.
  Report report;
};

// Writes findings to `log` as they happen, and the rest when the command has ended. Throws
// InputError.
WatchResult watch_target(const WatchTarget& target, const WatchOptions& options,
                         const OutputFolder& out, std::FILE* log);

}  // namespace bindsan
