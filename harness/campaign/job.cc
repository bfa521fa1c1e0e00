#include "harness/campaign/job.h"
#include "harness/program/file_value.h"
#include "harness/program/scope.h"
#include "harness/program/text.h"
#include "harness/triage/diagnosis.h"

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
               .has_returned = [this](int function) { return has_returned(function); }}) {}

bool Job::has_returned(int function) const {
  const FunctionExperience& known = state_.experience.functions[function];
  return known.calls > known.crashes;
}

void Job::wait_until_ready() {
  worker_.wait_until_ready();
  if (base_) base_->worker.wait_until_ready();
}

void Job::note_refusal(const Fault& refusal) {
  Observation observation = diagnose(api_, worker_.library(), refusal);
  const std::scoped_lock lock(commons_.mutex);
  commons_.refusals.try_emplace(observation.key(), Refusal{.function = observation.function,
                                                           .message = observation.summary,
                                                           .file = observation.file,
                                                           .line = observation.line});
}

bool Job::has_file_of_search(const Program& program) const {
  const bool is_generated = api_.given_files.empty() && size_of_files(api_, program).has_value();
  return !fails_an_allocation(program) && (is_generated || has_mutant(api_, program));
}

void Job::look_into(const Execution& execution) {
  const std::optional<Fault>& fault = execution.fault;
  const int function = fault ? fault->function : execution.slow_function;
  if (execution.is_fatal) ++commons_.crashes;
  const Program program = fault ? worker_.last_program() : Program();
  const bool is_of_call = fault && !fault->out_of_memory && fault->call >= 0 &&
                          fault->call < std::ssize(program.calls) &&
                          program.calls[fault->call].function == function;
  // The function is sound with other files, and the search over those has its own brakes.
  const bool may_rest = execution.is_fatal && !has_file_of_search(worker_.last_program());
  if (execution.is_fatal && !may_rest) {
    constexpr uint64_t kCrashMicroseconds = 25'000;
    state_.content.given_microseconds += kCrashMicroseconds;
    state_.content.all_microseconds += kCrashMicroseconds;
  }
  if (may_rest && is_of_call) {
    state_.experience.note_crash(program.calls[fault->call], api_.functions.size());
    if (api_.front_end == FrontEnd::Schemas) {
      (walk_ ? *walk_ : walk_.emplace(api_, state_, source_, random_))
          .pass_on(program, fault->call);
    }
  } else if (may_rest && function != kNone) {
    state_.experience.note_crash(function, fault && fault->out_of_memory, api_.functions.size());
  }
  if (execution.refusal) note_refusal(*execution.refusal);
  if (execution.slow_function != kNone && base_)
    triage_.investigate_slowness(worker_.last_program(), execution.slow_function);
  if (!fault) return;
  if (fault->kind == kinds::kHang && !has_returned(function)) {
    first_hangs_.try_emplace(function, program, *fault, execution.is_fatal);
    return;
  }
  const uint64_t dismissed = triage_.dismissed();
  const double start = commons_.seconds();
  triage_.investigate({program, *fault, execution.is_fatal});
  if (is_leak(fault->kind)) seconds_on_leaks_ += commons_.seconds() - start;
  // If it is real, it will come again in a process that nothing has been left midway in.
  if (fault->follows_refusal && triage_.dismissed() > dismissed && !needs_leak_probe(fault->kind))
    state_.ends_process_on_refusal = true;
}

void Job::look_into_first_hangs(bool is_last_turn) {
  std::erase_if(first_hangs_, [&](const auto& entry) {
    const auto& [function, evidence] = entry;
    const bool is_due = is_last_turn || has_returned(function);
    if (is_due) triage_.investigate(evidence);
    return is_due;
  });
}

std::optional<Program> Job::with_other_handles(const Call& call) {
  Draft draft(api_);
  if (!source_.generator().add_call(draft, call.function)) return std::nullopt;
  Program program = draft.finish();
  const std::vector<Param>& params = api_.functions[call.function].params;
  Call& again = program.calls.back();
  again.failing_allocation = call.failing_allocation;
  for (size_t i = 0; i < params.size(); ++i) {
    bool has_handle = params[i].type.kind == Kind::Callback;
    for_each_handle(params[i].type, [&](const Type& /*type*/) { has_handle = true; });
    if (!has_handle) again.args[i] = call.args[i];
  }
  return validate(api_, program).empty() ? std::optional(program) : std::nullopt;
}

// An old function may have had its bug all along, and only got its handle from an added one. If it
// shows with the handles of others too, the base library can be asked.
void Job::retry_without_added_functions() {
  constexpr int kAttempts = 300;
  while (const std::optional<Observation> undecided = commons_.store.take_undecided()) {
    const int function = api_.find_function(undecided->function);
    const List<Call> calls = parse_program(api_, undecided->program).calls;
    const auto call = std::ranges::find_if(calls.rbegin(), calls.rend(),
                                           [&](const Call& c) { return c.function == function; });
    for (int i = 0; i < kAttempts && call != calls.rend(); ++i) {
      const std::optional<Program> program = with_other_handles(*call);
      if (!program || commons_.base->changes.has_added_function(*program)) continue;
      const Execution execution = worker_.run(*program, request_for({.kind = undecided->kind}));
      look_into(execution);
      if (execution.fault && execution.fault->function == function &&
          execution.fault->kind == undecided->kind)
        break;
    }
  }
}

// The corpus has a program for each thing that the library was seen to do, so it comes first.
Program Job::next_to_compare() {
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
      return std::move(*entry);
  }
  return source_.next();
}

void Job::compare_results(bool is_last_turn) {
  constexpr double kLastTurnSeconds = 0.3;
  // A short run on a busy machine must not pass for lack of time.
  const uint64_t least_compared = base_ ? 1000 : 200;
  constexpr double kLongestLastTurn = 5;
  // A change is as likely to give a wrong result as to crash, and only comparing shows that.
  const double share = base_ ? 0.4 : 0.04;
  const double start = commons_.seconds();
  const auto goes_on = [&] {
    const double spent = commons_.seconds() - start;
    if (!is_last_turn) return state_.goes_on() && seconds_comparing_ + spent < share * start;
    return spent < (programs_compared_ < least_compared ? kLongestLastTurn : kLastTurnSeconds);
  };
  for (; goes_on(); ++programs_compared_) triage_.compare_results(next_to_compare());
  seconds_comparing_ += commons_.seconds() - start;
  retry_without_added_functions();
}

void Job::search() {
  while (state_.goes_on()) {
    look_into(worker_.search(random_.next()));
    // Only a .NET host heeds it. A wrapper may have hundreds of leaks, and each takes a second.
    state_.rests_from_leaks = seconds_on_leaks_ > 2 + (0.1 * commons_.seconds());
    look_into_first_hangs(/*is_last_turn=*/false);
    compare_results(/*is_last_turn=*/false);
    if (!worker_.is_worn()) continue;
    look_into(worker_.linger(100ms));
    worker_.restart();
  }
  look_into(worker_.linger(1s));
  compare_results(/*is_last_turn=*/true);
  look_into_first_hangs(/*is_last_turn=*/true);
}

}  // namespace bindsan
