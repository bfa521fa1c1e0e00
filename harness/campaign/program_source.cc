#include "harness/campaign/program_source.h"

#include "harness/generator/follow_ups.h"
#include "harness/program/text.h"
#include "harness/support/error.h"

namespace bindsan {

std::optional<Program> parse_shared(const Api& api, std::string_view text) {
  try {
    return parse_program(api, text);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<Program> ProgramSource::from_shelf(int function) {
  const std::optional<size_t> entry = state_.shelves[function].pick(random_);
  return entry ? parse_shared(api_, state_.corpus.at(*entry)) : std::nullopt;
}

Program ProgramSource::next() {
  constexpr int kMostDraws = 20;
  Program program = draw();
  for (int i = 1; i < kMostDraws && !state_.experience.dares(program, random_); ++i)
    program = draw();
  return program;
}

Program ProgramSource::draw() {
  constexpr int kMutantsPerParent = 4;
  if (mutants_left_ == 0) {
    const int function = generator().choose_function();
    // What it needs may take several calls, which are known to work for a neighbour.
    const FunctionExperience& known = state_.experience.functions[function];
    const bool builds_on_others =
        known.successes == 0 || known.is_choosy() || generator().catalogue().runs_object[function];
    const int tries = builds_on_others && random_.percent(40) ? 4 : 0;
    for (int i = 0; i < tries; ++i) {
      const int forerunner = mutator_.choose_forerunner(function);
      std::optional<Program> start = forerunner == kNone ? std::nullopt : from_shelf(forerunner);
      if (start) start = mutator_.extend(*start, function);
      if (start) return std::move(*start);
    }
    std::optional<Program> parent = random_.percent(45) ? from_shelf(function) : std::nullopt;
    if (!parent) return generator().generate(function);
    if (random_.percent(5)) {
      if (std::optional<Program> backward = with_backward_pass(generator(), *parent))
        return std::move(*backward);
    }
    parent_ = std::move(*parent);
    mutants_left_ = kMutantsPerParent;
  }
  --mutants_left_;
  const std::optional<Program> other =
      random_.percent(10) ? from_shelf(generator().choose_function()) : std::nullopt;
  return other ? mutator_.cross(*other, parent_) : mutator_.mutate(parent_);
}

}  // namespace bindsan
