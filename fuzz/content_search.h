// The part of a search that is about what is in files and strings, and not about the order of
// calls.
//
// Each of the user's files is tried on each parameter that could take it. A program whose content
// does something new becomes a parent: it is run once more to see what the library compares, and
// then with its content mutated. Whatever is loaded is then used.
#pragma once

#include <chrono>
#include <optional>

#include "harness/campaign/search_state.h"
#include "harness/exec/executor.h"
#include "harness/generator/content/byte_mutator.h"
#include "harness/generator/generator.h"

namespace bindsan {

class ContentSearch {
 public:
  ContentSearch(const Api& api, Executor& executor, SearchState& state, Generator& generator,
                Random& random);

  // Nothing if this turn is another search's. The program is to be run at once.
  std::optional<Program> next();
  // For every program that has returned. `is_new` if the corpus has kept anything of it.
  void note(const Program& program, const Run& run, bool is_seed, bool is_new);

 private:
  using Clock = std::chrono::steady_clock;
  using Family = ContentState::Family;

  // A parameter of a function, or of the call with that index.
  struct Slot {
    size_t call;
    size_t param;
  };

  std::optional<Program> draw();
  std::optional<Program> probe(size_t number);
  std::optional<Program> generate();
  std::optional<Program> choose_parent(Family family);
  std::optional<Program> mutant();
  std::optional<Program> with_uses(const Program& program, size_t loader);
  bool is_news(const Program& program, const Run& run, Slot slot, bool is_seed);
  void count_time(bool is_of_given);
  void note_loaded(const Value& file);

  const Api& api_;
  Executor& executor_;
  SearchState& state_;
  ContentState& shared_ = state_.content;
  Generator& generator_;
  Random& random_;
  std::vector<Slot> takers_;  // Paths and file contents come first.
  std::string_view constants_;
  bool mutates_files_;

  Program parent_;
  Family parent_family_ = Family::Strings;
  std::vector<Comparison> comparisons_;  // Of the parent's run.
  int mutants_left_ = 0;
  Clock::time_point start_;  // Of the turn.
  bool is_tracing_ = false;
  std::optional<Family> running_;                     // If the running program is one of ours.
  std::atomic<uint32_t>* unfinished_runs_ = nullptr;  // Of models like the one that is running.
};

}  // namespace bindsan
