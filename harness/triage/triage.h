// Turns faults into findings: each bug once, confirmed in a fresh process, with a small program.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "harness/finding/finding.h"
#include "harness/worker/symbolizer.h"
#include "harness/worker/worker.h"

namespace bindsan {

// Thread-safe, given a worker for each thread.
class Triage {
 public:
  struct Verdict {
    bool is_confirmed = false;       // Now or earlier.
    std::optional<Finding> finding;  // Only the first time.
  };

  struct Replay {
    Execution execution;
    std::optional<Finding> finding;
  };

  explicit Triage(const PreparedTarget& target) : target_(target) {}

  // `program` has shown `fault` in a process that had run other programs before.
  Verdict investigate(Worker& worker, const Fault& fault, const Program& program);

  // Runs the program in a fresh process, with every oracle. Records nothing.
  Replay replay(Worker& worker, const Program& program);

  // Records a finding. False if its bug is known.
  bool add(const Finding& finding);

  // The binding's first.
  std::vector<Finding> findings() const;

 private:
  // A program, and what a fresh process did with it.
  struct Evidence {
    Program program;
    Execution execution;
  };

  Evidence confirm(Worker& worker, const Program& program);
  // For a bug that needs state which builds up from call to call. With no fault if that is not it.
  Evidence confirm_by_repeating(Worker& worker, const Program& program, const Fault& fault);
  Evidence minimized(Worker& worker, const Evidence& confirmed);
  Finding conclude(Worker& worker, const Evidence& evidence, bool is_minimal);
  Finding identify(Fault fault);
  // The recorded finding for the same bug, which learns of this one's function; or null. Needs the
  // lock.
  Finding* find_twin(const Finding& finding);
  bool note_if_known(const Finding& finding);

  const PreparedTarget& target_;
  Symbolizer symbolizer_;
  std::once_flag has_files_;
  std::vector<std::string> files_;
  mutable std::mutex mutex_;
  std::map<std::string, Finding> findings_;
  std::set<std::string> confirmed_signs_;  // Ids as a search sees them.
  std::set<std::string> investigated_;     // Ids before attribution.
};

}  // namespace bindsan
