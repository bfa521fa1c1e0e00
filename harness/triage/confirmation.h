// Brings a fault back in a fresh process, with a small program, and traces it to its cause.
#pragma once

#include <optional>
#include <string_view>

#include "harness/triage/evidence.h"

namespace bindsan {

class Confirmation {
 public:
  Confirmation(const Api& api, Runner& runner) : api_(api), runner_(runner) {}

  // Runs the program in a fresh process. If a call before the fault has damaged a tensor, the
  // evidence shows that instead.
  std::optional<Evidence> run(const Program& program, const Request& request, Execution& execution);

  // Whatever a fresh process shows that explains the sighting.
  std::optional<Evidence> confirm(const Evidence& sighting, bool is_patient);
  std::optional<Evidence> confirm_by_history(const Evidence& sighting, std::string_view history);

  // `is_wanted` has a say in each step, too.
  Evidence minimized(const Evidence& confirmed, size_t most_attempts,
                     const std::function<bool(const Evidence&)>& is_wanted);

  // Names the call that made the mistake. Only in a minimal program is each call needed.
  Evidence traced_back(Evidence evidence, bool is_minimal);

  void count_reproductions(const Evidence& evidence, Observation& observation);

 private:
  std::optional<Evidence> confirm_excess(const Evidence& sighting, const Request& request);
  IsWanted explains(const Evidence& sighting) const;

  const Api& api_;
  Runner& runner_;
};

}  // namespace bindsan
