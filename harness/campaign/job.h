// One thread of a campaign, with its workers. It searches in slices, and between them compares
// the results of some programs.
#pragma once

#include <atomic>
#include <optional>

#include "harness/campaign/base_library.h"
#include "harness/campaign/call_walk.h"
#include "harness/campaign/program_source.h"
#include "harness/report/report.h"
#include "harness/support/shared_memory.h"
#include "harness/triage/triage.h"

namespace bindsan {

// What all jobs of a campaign share.
struct Commons {
  const PreparedTarget& target;
  const BaseLibrary* base;  // May be null.
  std::function<double()> seconds;
  Shared<SearchState> state;
  ObservationStore store;
  std::atomic<size_t> next_to_compare = 0;  // In the corpus.
  std::atomic<uint64_t> crashes = 0;
  std::mutex mutex;                         // For what follows.
  std::map<std::string, Refusal> refusals;  // By function and place.
};

class Job {
 public:
  // Starts to load the target.
  Job(Commons& commons, uint64_t seed);

  void wait_until_ready();
  Triage& triage() { return triage_; }
  // Until the campaign is over.
  void search();

 private:
  bool has_returned(int function) const;
  void look_into_first_hangs(bool is_last_turn);
  void note_refusal(const Fault& refusal);
  bool has_file_of_search(const Program& program) const;
  void look_into(const Execution& execution);
  std::optional<Program> with_other_handles(const Call& call);
  void retry_without_added_functions();
  Program next_to_compare();
  void compare_results(bool is_last_turn);

  Commons& commons_;
  const Api& api_;
  SearchState& state_;
  Random random_;
  ProgramSource source_;
  std::optional<CallWalk> walk_;  // Once an operator has crashed.
  Worker worker_;
  std::unique_ptr<BaseWorker> base_;
  Triage triage_;
  // By function. Until it has returned once, it may only be slow to start, which takes far longer
  // to rule out.
  std::map<int, Evidence> first_hangs_;
  double seconds_on_leaks_ = 0;
  double seconds_comparing_ = 0;
  uint64_t programs_compared_ = 0;
};

}  // namespace bindsan
