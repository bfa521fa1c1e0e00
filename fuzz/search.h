// The loop inside a worker: run the seeds, then generate, mutate and keep what does something new.
#pragma once

#include <optional>

#include "harness/campaign/search_state.h"
#include "harness/exec/executor.h"
#include "harness/generator/mutator.h"
#include "harness/worker/protocol.h"

namespace bindsan {

class Search {
 public:
  Search(const Api& api, Executor& executor, SearchState& state, Mailbox& mailbox)
      : api_(api),
        executor_(executor),
        state_(state),
        mailbox_(mailbox),
        mutator_(api, state.experience, random_, state.misuse) {}

  // Returns with a fault that the supervisor has not yet confirmed, at the end of the campaign, or
  // after so many programs that the process should be replaced.
  std::optional<Fault> run(uint64_t seed);

 private:
  Program next_program();
  std::optional<Program> next_seed();
  std::optional<Program> from_shelf(int function);
  std::optional<Fault> try_program(const Program& program);
  void keep_if_new(const Program& program, const Run& run);
  void learn_theme(const Program& program, const Run& run);
  void keep(const Program& program);
  void follow_up(const Program& program, const Run& run);
  bool is_leak_known(const Program& program, const Run& run);

  const Api& api_;
  Executor& executor_;
  SearchState& state_;
  Mailbox& mailbox_;
  Random random_{0};
  Mutator mutator_;
  std::vector<Program> follow_ups_;
  Program parent_;
  int mutants_left_ = 0;
  uint64_t programs_in_process_ = 0;
  bool is_seed_ = false;
  std::vector<uint64_t> edges_;
};

}  // namespace bindsan
