#pragma once

#include <optional>

#include "harness/campaign/search_state.h"
#include "harness/generator/mutator.h"

namespace bindsan {

// Nothing if a wild write of the binding has damaged it.
std::optional<Program> parse_shared(const Api& api, std::string_view text);

// Makes new programs, from nothing or from the corpus, by what the campaign has learnt.
class ProgramSource {
 public:
  ProgramSource(const Api& api, const SearchState& state, Random& random)
      : api_(api),
        state_(state),
        random_(random),
        mutator_(api, state.experience, random, state.misuse) {}

  Program next();
  Generator& generator() { return mutator_.generator(); }

 private:
  Program draw();
  std::optional<Program> from_shelf(int function);

  const Api& api_;
  const SearchState& state_;
  Random& random_;
  Mutator mutator_;
  Program parent_;
  int mutants_left_ = 0;
};

}  // namespace bindsan
