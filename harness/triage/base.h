// The library as it was before a change. A fault that it has too is old.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "harness/triage/evidence.h"

namespace bindsan {

enum class Change : uint8_t { None, Changed, Added };

// What comparing the two files says. It guides the search, and decides only where running cannot.
struct Changes {
  std::vector<Change> functions;  // For each of the model.
  std::vector<int> lost;          // Declared, and exported only by the base library.
  bool is_identical = false;
  bool affects_all = false;  // Any function may behave otherwise, whatever its own code.

  bool may_differ(int function) const { return affects_all || functions[function] != Change::None; }
  bool may_differ(const Program& program) const;
  bool has_added_function(const Program& program) const;
  // For a fault in a function that is as it was, whose program the base library cannot run.
  bool is_beyond_base(const Program& program, int function) const {
    return functions[function] == Change::None && has_added_function(program);
  }
};

// For one thread.
class Base {
 public:
  Base(const Api& api, Runner& runner, const Changes& changes)
      : api_(api), runner_(runner), changes_(changes) {}

  Runner& runner() { return runner_; }
  const Changes& changes() const { return changes_; }

  // In one try. `met` is what the evidence looks like on today's library.
  bool shows(const Evidence& evidence, const Observation& met);

  // The last word, which allows for luck on both sides. `met` says how often the evidence has shown
  // again on `today`, and if never, it has its history.
  bool has(const Evidence& evidence, const Observation& met, Runner& today);

 private:
  using Loads = std::array<std::unique_ptr<Runner>, 3>;

  IsWanted agreement(const Evidence& evidence, const Observation& met, const Runner& runner) const;
  bool shows_afresh(Runner& runner, const Evidence& evidence, const Observation& met,
                    const Request& request) const;
  bool has_unsteady(const Evidence& evidence, const Observation& met);

  const Api& api_;
  Runner& runner_;
  const Changes& changes_;
  Loads base_loads_;
  Loads today_loads_;
};

}  // namespace bindsan
