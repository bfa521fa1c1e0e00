// Turns faults into observations: each confirmed in a fresh process where it can be, with a small
// program, the function at fault, and whether the base library has it too.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/triage/base.h"
#include "harness/triage/confirmation.h"
#include "harness/triage/differences.h"
#include "harness/triage/observation_store.h"
#include "harness/triage/witness.h"

namespace bindsan {

// What triage may ask of the run that it serves.
struct Circumstances {
  std::function<double()> seconds = [] { return 0.0; };
  // Then programs are no longer made small.
  std::function<bool()> is_out_of_time = [] { return false; };
  // One that never has is given more time before it is said to hang.
  std::function<bool(int function)> has_returned = [](int /*function*/) { return true; };
};

// For one thread. Several can share a store.
class Triage {
 public:
  struct Replay {
    Execution execution;
    std::optional<Observation> observation;
  };

  // `headers` are those that the user named. `base` may be null.
  Triage(const Api& api, std::vector<std::string> headers, ObservationStore& store, Runner& runner,
         Base* base = nullptr, Circumstances circumstances = {});

  // For the fault of the runner's last program. Stores it, and all others that come up meanwhile.
  void investigate(const Evidence& evidence);
  // The same for a fault that was met in another process than the runner's latest.
  void follow_up(const Sighting& sighting);
  // For a program with large numbers that was given up in `function`.
  void investigate_slowness(const Program& program, int function);
  // Stores what comparing the program's results shows.
  void compare_results(const Program& program);

  // Runs the program in a fresh process, with every oracle. Stores nothing.
  Replay replay(const Program& program);

  // Runs the program of an earlier observation. If `stores`, and it is still there, it is stored.
  Revisit revisit(const Observation& stored, bool is_accepted, bool stores);
  // Stores the other faults that revisits have shown, once it is known what is accepted.
  void investigate_witnessed();

  // How many suspected leaks and hangs, and faults after a refusal, were not borne out.
  uint64_t dismissed() const { return dismissed_; }

 private:
  Observation observe(const Evidence& evidence) const;
  void investigate(const Evidence& sighting, const std::function<std::string()>& history,
                   bool is_from_search);
  bool is_known(const Evidence& sighting, const Observation& met, const std::string& sign,
                bool is_from_search);
  void store_as_met(const Evidence& sighting, const std::string& sign, Status status);
  void store_unconfirmed(const Evidence& sighting, const std::string& sign,
                         std::string_view history);
  void store_confirmed(const Evidence& confirmed, const std::string& sign);
  void store(const std::string& sign, Observation observation);
  Observation conclude(const Evidence& evidence, bool is_minimal, bool counts_reproductions);
  Observation conclude(const Differences::Difference& difference);
  std::optional<Observation> slowdown_in(const Program& program);
  void judge(const Evidence& evidence, Observation& observation);
  std::optional<Observation> show_stored(const Observation& stored, const Program& program,
                                         std::string& sign);
  Observation with_program(Observation observation, const Program& program) const;
  void add_reproducers(Observation& observation, const Program& program);

  const Api& api_;
  std::vector<std::string> headers_;
  ObservationStore& store_;
  Witness runner_;
  Base* base_;
  Circumstances circumstances_;
  Confirmation confirmation_{api_, runner_};
  Differences differences_{api_, runner_, base_};
  std::vector<std::string> files_;
  std::map<int, uint64_t> slow_calls_;  // By function.
  double found_at_ = 0;
  uint64_t dismissed_ = 0;
};

}  // namespace bindsan
