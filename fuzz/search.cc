#include "fuzz/search.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <utility>

#include "fuzz/edge_coverage.h"
#include "harness/exec/host.h"
#include "harness/exec/leak_probe.h"
#include "harness/generator/follow_ups.h"
#include "harness/generator/managed_follow_ups.h"
#include "harness/support/hash.h"

namespace bindsan {
namespace {

constexpr auto kSlice = std::chrono::milliseconds(200);

uint64_t signature_of(std::string_view kind, int function, bool out_of_memory) {
  return hash_pair(hash_text(kind), (2 * function) + (out_of_memory ? 1 : 0));
}

// The function that comes just before a successful backward pass, or kNone.
int differentiated_function(const Api& api, const Program& program, const Run& run) {
  for (const HandleType& handle : api.handles) {
    const size_t steps = handle.backward.size();
    for (size_t i = steps; steps > 0 && i < program.calls.size(); ++i) {
      if (run.calls[i].function == handle.backward.back() && run.calls[i].outcome == Outcome::Ok) {
        return program.calls[i - steps].function;
      }
    }
  }
  return kNone;
}

}  // namespace

Reply Search::run(uint64_t seed) {
  random_ = Random(seed);
  take_edges(edges_);  // Those of the programs that the supervisor has run meanwhile.
  const auto end = std::chrono::steady_clock::now() + kSlice;
  while (state_.goes_on() && !executor_.is_spent() && !mailbox_.is_worn() &&
         std::chrono::steady_clock::now() < end) {
    ++state_.experience.programs;
    const Program program = next_program();
    std::optional<Fault> fault = try_program(program);
    if (const int spoiler = executor_.host().spoiler; spoiler != kNone) {
      state_.experience.note_crash(spoiler, /*out_of_memory=*/false, api_.functions.size());
    }
    if (fault && is_worth_reporting(*fault, program)) return {.fault = fault};
    const std::optional<Fault>& refusal = executor_.host().run.refusal;
    if (!refusal) continue;
    mailbox_.has_outlived_refusal = true;
    if (is_worth_reporting(*refusal, program)) return {.refusal = refusal};
  }
  return {};
}

// At first, and then ever more rarely. Only the very same fault at the very same place counts.
bool Search::is_worth_reporting(const Fault& fault, const Program& program) {
  uint64_t signature = signature_of(fault.kind, fault.function, fault.out_of_memory);
  if (needs_leak_probe(fault.kind)) ++state_.sightings_of(signature);
  signature = hash_pair(hash_pair(signature, hash_text(fault.detail)),
                        !fault.out_of_memory && has_extreme_integer(api_, program) ? 1 : 0);
  for (const Stack& stack : fault.stacks) {
    for (const Frame& frame : stack.frames) {
      if (frame.module == executor_.host().binding) signature = hash_pair(signature, frame.offset);
    }
  }
  const uint32_t count = ++state_.sightings_of(signature);
  return std::has_single_bit(count) && ((!fault.out_of_memory && fault.kind != kinds::kRefusal) ||
                                        std::countr_zero(count) % 4 == 0);
}

std::optional<Program> Search::next_seed(SeedQueue& queue) {
  // A function that has crashed this often would lose a process to each of its remaining seeds.
  constexpr uint32_t kMostSeedCrashes = 3;
  while (!queue.is_done()) {
    const size_t index = queue.next++;
    std::optional<Program> seed =
        index < queue.texts.size() ? parse_shared(api_, queue.texts.at(index)) : std::nullopt;
    const auto is_hopeless = [&](const Call& call) {
      const FunctionExperience& known = state_.experience.functions[call.function];
      return (known.crashes >= kMostSeedCrashes ||
              (known.very_slow_calls >= kMostSeedCrashes && &call != &seed->calls.back())) &&
             api_.functions[call.function].makes == Makes::Nothing;
    };
    if (seed && std::ranges::none_of(seed->calls, is_hopeless)) return seed;
  }
  return std::nullopt;
}

Program Search::next_program() {
  is_seed_ = is_of_walk_ = false;
  if (std::optional<Program> program = content_.next()) return std::move(*program);
  // Saved programs get every other turn, so that no corpus can use up the time for new code.
  std::optional<Program> seed =
      state_.experience.programs % 2 == 0 ? next_seed(state_.saved_corpus) : std::nullopt;
  // Where programs are slow, the sweep would take all the time.
  const bool yields = state_.experience.slowness() > 1 &&
                      state_.sweep.next > api_.functions.size() && random_.percent(75);
  if (!seed && !yields) seed = next_seed(state_.sweep);
  is_seed_ = seed.has_value();
  if (seed) return std::move(*seed);

  // Most bugs of a wrapper are one step from a call that works.
  const size_t share = api_.front_end == FrontEnd::Assembly ? 70 : 25;
  while (!follow_ups_.empty() && random_.percent(share)) {
    Program program = std::move(follow_ups_.back());
    follow_ups_.pop_back();
    if ((program.calls.back().failing_allocation == 0 ||
         state_.experience.allows_failing_allocations()) &&
        state_.experience.dares(program, random_))
      return program;
  }
  // The rest pass the results of one operator to another.
  is_of_walk_ = walk_ && random_.percent(96);
  return is_of_walk_ ? walk_->next() : source_.next();
}

std::optional<Fault> Search::try_program(const Program& program) {
  mailbox_.set_program(api_, program);
  // An argument that is kept is kept every time, so a sample of programs is enough to see it.
  const bool is_thorough = is_seed_ || random_.percent(4);
  const Run& run = executor_.run(program, {.is_thorough = is_thorough,
                                           .outlives_refusal = !state_.ends_process_on_refusal,
                                           .collects = is_thorough && !state_.rests_from_leaks});
  state_.experience.note_run(api_, program, run);
  const size_t corpus_size = state_.corpus.size();
  keep_if_new(program, run);
  content_.note(program, run, is_seed_, /*is_new=*/state_.corpus.size() > corpus_size);
  if (is_of_walk_) walk_->note(program, run);
  if (state_.guidance.accepted_themes) learn_theme(program, run);
  if (!is_seed_ && follow_ups_.empty()) follow_up(program, run);
  try_to_repair(program, run);
  // A known leak explains the growth, but may hide another.
  if (!run.may_leak || (is_leak_known(program, run) && !random_.percent(3))) return run.fault;
  return find_leak(executor_, program, 1);
}

// From the first call to succeed of a function that seldom does, by whatever luck.
void Search::learn_theme(const Program& program, const Run& run) {
  for (size_t i = 0; i < program.calls.size(); ++i) {
    FunctionExperience& function = state_.experience.functions[program.calls[i].function];
    if (run.calls[i].outcome != Outcome::Ok || !function.is_choosy()) continue;
    Draft draft(api_, variable_count(program));
    for (size_t earlier = 0; earlier < i; ++earlier) draft.add(program.calls[earlier]);
    const Theme theme = draft.likeness_of(program.calls[i]);
    if (theme.dtype != nullptr) function.note_accepted(theme.shape, *theme.dtype);
    return;
  }
}

// A function gets its turn when it first works, and again ever more rarely.
void Search::follow_up(const Program& program, const Run& run) {
  constexpr uint64_t kGrowthBetweenTurns = 8;
  for (size_t i = 0; i < program.calls.size() && program.calls[i].failing_allocation == 0; ++i) {
    const CallRecord& call = run.calls[i];
    const bool is_managed = api_.front_end == FrontEnd::Assembly;
    if (call.outcome != Outcome::Ok || (call.allocations == 0 && !is_managed) ||
        program.calls[i].misuse)
      continue;
    FunctionExperience& function = state_.experience.functions[call.function];
    if (function.successes < function.next_follow_up ||
        api_.functions[call.function].releases != kNone)
      continue;
    function.next_follow_up = function.successes * kGrowthBetweenTurns;
    const Program sliced = slice(api_, program, i);
    if (is_managed) {
      follow_ups_ = with_worst_moments(source_.generator(), sliced);
      return;
    }
    follow_ups_ = with_allocations_failing(sliced, call.allocations);
    std::ranges::move(with_relatives_released(source_.generator(), random_, sliced),
                      std::back_inserter(follow_ups_));
    std::ranges::move(with_extreme_integers(api_, sliced), std::back_inserter(follow_ups_));
    if (std::optional<Program> backward = with_backward_pass(source_.generator(), sliced))
      follow_ups_.push_back(std::move(*backward));
    return;
  }
}

// For each new error of a function that runs an object and hardly ever works.
void Search::try_to_repair(const Program& program, const Run& run) {
  constexpr uint32_t kMostRepairs = 100;
  constexpr size_t kLongestRepaired = 8;
  const CallError& error = run.latest_error;
  if (error.function == kNone || !source_.generator().catalogue().runs_object[error.function])
    return;
  FunctionExperience& known = state_.experience.functions[error.function];
  const auto call = std::ranges::find(program.calls, error.function, &Call::function);
  if (known.successes * 20 > known.calls || known.repairs >= kMostRepairs ||
      call == program.calls.end() || call->misuse)
    return;
  const Program failing = slice(api_, program, call - program.calls.begin());
  if (failing.calls.size() > kLongestRepaired ||
      !state_.is_new_feature(hash_pair(error.function, hash_text(error.text.view()))))
    return;
  std::vector<Program> repaired = with_setter_first(source_.generator(), failing,
                                                    missing_word(api_, failing, error.text.view()));
  if (!repaired.empty()) ++known.repairs;
  std::ranges::move(repaired, std::back_inserter(follow_ups_));
}

// The same setting gets several turns, since most data teaches nothing.
void Search::run_new_setting(const Program& program, size_t call) {
  constexpr uint32_t kTurns = 8;
  if (!state_.experience.functions[program.calls[call].function].is_choosy()) return;
  const uint64_t setting = setting_made_by(api_, program.calls[call]);
  if (setting == 0 || state_.sightings_of(setting)++ >= kTurns) return;
  const Program sliced = slice(api_, program, call);
  keep(sliced);
  std::ranges::move(with_each_run(source_.generator(), sliced), std::back_inserter(follow_ups_));
}

// What comes before a call that runs an object decides what it does.
void Search::keep_new_orders(const Program& program, const Run& run) {
  for (size_t i = 1; i < program.calls.size(); ++i) {
    const CallRecord& earlier = run.calls[i - 1];
    const CallRecord& call = run.calls[i];
    if (call.outcome == Outcome::Ok) run_new_setting(program, i);
    if (call.outcome == Outcome::Ok && earlier.outcome == Outcome::Ok &&
        source_.generator().catalogue().runs_object[call.function] &&
        state_.is_new_feature(
            hash_pair(hash_pair(call.function, earlier.function), hash_text("after"))))
      keep(slice(api_, program, i));
  }
}

bool Search::is_leak_known(const Program& program, const Run& run) {
  constexpr uint32_t kOften = 3;
  // A given allocation seldom fails, so the leak of a call beside it must not cost that chance.
  const bool has_failure = fails_an_allocation(program);
  for (size_t i = 0; i < run.calls.size(); ++i) {
    const CallRecord& call = run.calls[i];
    const bool out_of_memory = i < program.calls.size() && program.calls[i].failing_allocation > 0;
    if (call.outcome == Outcome::Skipped || out_of_memory != has_failure) continue;
    const char* kind = call.outcome == Outcome::Ok ? kinds::kLeak : kinds::kLeakOnError;
    if (state_.sightings_of(signature_of(kind, call.function, out_of_memory)) >= kOften ||
        state_.sightings_of(signature_of(kinds::kDeleterMissed, call.function, false)) >= kOften) {
      return true;
    }
  }
  return false;
}

void Search::keep_if_new(const Program& program, const Run& run) {
  const Guidance& guidance = state_.guidance;
  if (guidance.edges) take_edges(edges_);
  const auto is_slow = [](const CallRecord& call) { return call.microseconds > 5000; };
  if (run.fault || executor_.is_spent() || fails_an_allocation(program) ||
      (!is_seed_ && has_large_number(api_, program) && std::ranges::any_of(run.calls, is_slow))) {
    return;
  }
  int kept_call = kNone;
  for (const Feature& feature : run.features) {
    if (feature.is_operator && !guidance.operators) continue;
    if (state_.is_new_feature(feature.hash) &&
        std::exchange(kept_call, feature.call) != feature.call) {
      keep(slice(api_, program, feature.call));
    }
  }
  if (const int function = differentiated_function(api_, program, run);
      function != kNone && state_.is_new_feature(hash_pair(function, hash_text("backward")))) {
    keep(program);
  }
  keep_new_orders(program, run);
  // Which call took an edge is not known, so the whole program is kept.
  const auto new_edges =
      std::ranges::count_if(edges_, [&](uint64_t edge) { return state_.is_new_feature(edge); });
  if (new_edges > 0 && kept_call == kNone && !program.calls.empty()) keep(program);
}

void Search::keep(const Program& program) {
  const std::string text = format_program(api_, program);
  const int entry = text.size() <= kLargestKeptProgram ? state_.corpus.append(text) : kNone;
  if (entry == kNone) return;
  const auto last = std::ranges::find_if(
      program.calls.rbegin(), program.calls.rend(),
      [&](const Call& call) { return api_.functions[call.function].releases == kNone; });
  if (last != program.calls.rend()) state_.shelves[last->function].add(entry, random_);
}

}  // namespace bindsan
