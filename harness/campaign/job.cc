#include "harness/campaign/job.h"

#include <chrono>

namespace bindsan {

using namespace std::chrono_literals;

Job::Job(Commons& commons, uint64_t seed)
    : commons_(commons),
      api_(commons.target.api()),
      state_(*commons.state),
      random_(seed),
      source_(api_, state_, random_),
      worker_(commons.target, commons.state.descriptor()),
      base_(commons.base != nullptr ? std::make_unique<BaseWorker>(*commons.base) : nullptr),
      triage_(api_, commons.target.headers(), commons.store, worker_,
              base_ ? &base_->base : nullptr,
              {.seconds = commons.seconds,
               .is_out_of_time = [this] { return state_.is_over.load(); },
               .has_returned =
                   [this](int function) {
                     const FunctionExperience& known = state_.experience.functions[function];
                     return known.calls > known.crashes;
                   }}) {}

void Job::wait_until_ready() {
  worker_.wait_until_ready();
  if (base_) base_->worker.wait_until_ready();
}

void Job::look_into(const Execution& execution) {
  const std::optional<Fault>& fault = execution.fault;
  const int function = fault ? fault->function : execution.slow_function;
  if (execution.is_fatal) ++commons_.crashes;
  if (execution.is_fatal && function != kNone)
    state_.experience.note_crash(function, fault && fault->out_of_memory, api_.functions.size());
  if (fault) triage_.investigate({worker_.last_program(), *fault, execution.is_fatal});
}

// The corpus has a program for each thing that the library was seen to do, so it comes first.
std::optional<Program> Job::next_to_compare(bool is_last_turn) {
  const Experience& experience = state_.experience;
  const auto is_favourite = [&](const Call& call) {
    return experience.functions[call.function].is_favourite.load();
  };
  size_t index = commons_.next_to_compare;
  while (index < state_.corpus.size()) {
    if (!commons_.next_to_compare.compare_exchange_weak(index, index + 1)) continue;
    std::optional<Program> entry = parse_shared(api_, state_.corpus.at(index++));
    if (entry &&
        (experience.favourite_count == 0 || std::ranges::any_of(entry->calls, is_favourite)))
      return entry;
  }
  return is_last_turn && !base_ ? std::nullopt : std::optional(source_.next());
}

void Job::compare_results(bool is_last_turn) {
  constexpr double kLastTurnSeconds = 0.3;
  // A change is as likely to give a wrong result as to crash, and only comparing shows that.
  const double share = base_ ? 0.4 : 0.04;
  const double start = commons_.seconds();
  const double end =
      start + (is_last_turn ? kLastTurnSeconds : (share * start) - seconds_comparing_);
  while (commons_.seconds() < end && (is_last_turn || state_.goes_on())) {
    const std::optional<Program> program = next_to_compare(is_last_turn);
    if (!program) break;
    triage_.compare_results(*program);
  }
  seconds_comparing_ += commons_.seconds() - start;
}

void Job::search() {
  while (state_.goes_on()) {
    look_into(worker_.search(random_.next()));
    compare_results(/*is_last_turn=*/false);
    if (!worker_.is_worn()) continue;
    look_into(worker_.linger(100ms));
    worker_.restart();
  }
  look_into(worker_.linger(1s));
  compare_results(/*is_last_turn=*/true);
}

}  // namespace bindsan
