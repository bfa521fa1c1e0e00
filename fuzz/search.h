// The loop inside a worker: run the seeds, then generate, mutate and keep what does something new.
#pragma once

#include <optional>

#include "fuzz/content_search.h"
#include "harness/campaign/call_walk.h"
#include "harness/campaign/program_source.h"
#include "harness/campaign/search_state.h"
#include "harness/exec/executor.h"
#include "harness/worker/protocol.h"

namespace bindsan {

class Search {
 public:
  Search(const Api& api, Executor& executor, SearchState& state, Mailbox& mailbox)
      : api_(api),
        executor_(executor),
        state_(state),
        mailbox_(mailbox),
        source_(api, state, random_),
        content_(api, executor, state, source_.generator(), random_) {
    if (api.front_end == FrontEnd::Schemas) walk_.emplace(api, state, source_, random_);
  }

  // Returns with a fault or a refusal that the supervisor should see, when the campaign is over or
  // the process should be replaced, or after a slice of time.
  Reply run(uint64_t seed);

 private:
  Program next_program();
  std::optional<Program> next_seed(SeedQueue& queue);
  bool is_worth_reporting(const Fault& fault, const Program& program);
  std::optional<Fault> try_program(const Program& program);
  void keep_if_new(const Program& program, const Run& run);
  void learn_theme(const Program& program, const Run& run);
  void keep(const Program& program);
  void follow_up(const Program& program, const Run& run);
  void try_to_repair(const Program& program, const Run& run);
  void run_new_setting(const Program& program, size_t call);
  void keep_new_orders(const Program& program, const Run& run);
  bool is_leak_known(const Program& program, const Run& run);

  const Api& api_;
  Executor& executor_;
  SearchState& state_;
  Mailbox& mailbox_;
  Random random_{0};
  ProgramSource source_;
  ContentSearch content_;
  std::vector<Program> follow_ups_;
  std::optional<CallWalk> walk_;
  bool is_seed_ = false;
  bool is_of_walk_ = false;
  std::vector<uint64_t> edges_;
};

}  // namespace bindsan
