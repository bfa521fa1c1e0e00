#include "harness/triage/triage.h"

#include <algorithm>
#include <bit>

#include "harness/program/scope.h"
#include "harness/program/text.h"
#include "harness/reproducer/csharp_program.h"
#include "harness/reproducer/python_program.h"
#include "harness/reproducer/reproducer.h"
#include "harness/triage/attribution.h"
#include "harness/triage/diagnosis.h"
#include "harness/triage/history.h"

namespace bindsan {
namespace {

// Longer programs come of a history, and are not cut down to the calls that they need.
constexpr size_t kLongestMinimal = 30;

// A search does not record where blocks were allocated and freed, which the place may rest on.
bool depends_on_heap_stacks(const Fault& fault) {
  return !fault.breaks_contract && fault.memory == Memory::Other &&
         (fault.kind == kinds::kUseAfterFree || fault.kind == kinds::kDoubleFree ||
          fault.kind == kinds::kBufferOverflow || fault.kind == kinds::kAllocatorMismatch);
}

std::set<std::string> functions_of(const Api& api, const Evidence& evidence) {
  std::set<std::string> names = {api.functions[evidence.fault.function].public_name()};
  for (const Call& call : evidence.program.calls)
    names.insert(api.functions[call.function].public_name());
  return names;
}

bool can_compare(const Program& program) {
  return !fails_an_allocation(program) && std::ranges::none_of(program.calls, &Call::misuse);
}

}  // namespace

Triage::Triage(const Api& api, std::vector<std::string> headers, ObservationStore& store,
               Runner& runner, Base* base, Circumstances circumstances)
    : api_(api),
      headers_(std::move(headers)),
      store_(store),
      runner_(api, runner),
      base_(base),
      circumstances_(std::move(circumstances)) {}

Observation Triage::observe(const Evidence& evidence) const {
  return bindsan::observe(api_, runner_.library(), evidence);
}

Observation Triage::with_program(Observation observation, const Program& program) const {
  observation.program = format_program(api_, program);
  observation.device = device_used_by(api_, program);
  observation.handles = draw_handle_lives(api_, program);
  observation.source = source_line(observation.file, observation.line);
  if (api_.front_end == FrontEnd::Schemas)
    add_python_program(api_, runner_.library(), program, observation);
  return observation;
}

void Triage::add_reproducers(Observation& observation, const Program& program) {
  if (api_.front_end == FrontEnd::Schemas) return;
  if (api_.front_end == FrontEnd::Assembly) {
    if (files_.empty()) files_ = runner_.sample_files();
    return add_csharp_program(api_, program, files_, observation);
  }
  if (observation.kind != kinds::kChangedResult)
    observation.test_case = write_test_case(observation);
  if (is_difference(observation.kind)) return;
  if (files_.empty()) files_ = runner_.sample_files();
  observation.reproducer =
      write_reproducer(api_, {runner_.library(), headers_, files_}, observation, program);
}

void Triage::store(const std::string& sign, Observation observation) {
  observation.seconds_to_find = found_at_;
  store_.add(sign, std::move(observation));
}

void Triage::judge(const Evidence& evidence, Observation& observation) {
  if (base_ == nullptr) return;
  Observation met = observe(evidence);
  met.reproductions = observation.reproductions;
  met.attempts = observation.attempts;
  met.history = observation.history;
  if (base_->has(evidence, met, runner_)) observation.status = Status::Old;
  observation.needs_added_function =
      base_->changes().is_beyond_base(evidence.program, api_.find_function(observation.function));
}

Observation Triage::conclude(const Evidence& evidence, bool is_minimal, bool counts_reproductions) {
  Evidence traced = confirmation_.traced_back(evidence, is_minimal);
  Observation observation = with_program(observe(traced), evidence.program);
  observation.is_early_deleter =
      evidence.fault.kind == kinds::kUseAfterFree && evidence.fault.breaks_contract;
  if (counts_reproductions) confirmation_.count_reproductions(evidence, observation);
  judge(evidence, observation);
  // A revisit keeps the function under which the observation was stored.
  if (base_ != nullptr && counts_reproductions && is_minimal && observation.status == Status::New &&
      !observation.needs_added_function &&
      attribute_to_change(api_, calls_made(traced), base_->changes(), traced.fault)) {
    const auto counts = std::pair(observation.reproductions, observation.attempts);
    observation = with_program(observe(traced), evidence.program);
    std::tie(observation.reproductions, observation.attempts) = counts;
  }
  add_reproducers(observation, evidence.program);
  return observation;
}

Observation Triage::conclude(const Differences::Difference& difference) {
  Observation observation = with_program(observe(difference.evidence), difference.evidence.program);
  if (observation.kind == kinds::kChangedResult) {
    observation.value = difference.value;
    observation.base_value = difference.other_value;
  }
  if (difference.is_old) observation.status = Status::Old;
  add_reproducers(observation, difference.evidence.program);
  return observation;
}

void Triage::store_as_met(const Evidence& sighting, const std::string& sign, Status status) {
  Program program = sighting.program;
  const int call = sighting.fault.call;
  if (call != kNone && call < std::ssize(program.calls) && !needs_leak_probe(sighting.fault.kind))
    program.calls.resize(call + 1);
  Observation observation = with_program(observe(sighting), program);
  observation.reproductions = observation.attempts = 0;
  observation.status = status;
  store(sign, std::move(observation));
}

void Triage::store_unconfirmed(const Evidence& sighting, const std::string& sign,
                               std::string_view history) {
  Evidence traced = sighting;
  if (traced.fault.is_in_background) attribute_background_fault(api_, {}, traced.fault);
  Observation observation = with_program(observe(traced), sighting.program);
  observation.reproductions = 0;
  observation.history = latest_of(history);
  if (!observation.is_in_background) confirmation_.count_reproductions(sighting, observation);
  judge(traced, observation);
  if (api_.front_end == FrontEnd::Assembly) add_reproducers(observation, sighting.program);
  store(sign, std::move(observation));
}

void Triage::store_confirmed(const Evidence& confirmed, const std::string& sign) {
  const Observation symptom = observe(confirmed);
  if (symptom.is_benign) return store_.doubt(sign);
  const bool may_move =
      symptom.is_in_background || may_be_lifetime_bug(api_, confirmed.program, confirmed.fault);
  if (!may_move && store_.link(sign, symptom)) return;
  if (base_ != nullptr && base_->shows(confirmed, symptom))
    return store_as_met(confirmed, sign, Status::Old);

  // A smaller program must not become one that shows an old bug of the same function.
  const auto is_still_new = [&](const Evidence& smaller) {
    return base_ == nullptr || !base_->changes().may_differ(smaller.fault.function) ||
           !base_->shows(smaller, observe(smaller));
  };
  const bool is_brief =
      !may_move && (circumstances_.is_out_of_time() || store_.knows_cause(symptom));
  const Evidence small = confirmation_.minimized(confirmed, is_brief ? 1 : SIZE_MAX, is_still_new);
  store(sign, conclude(small, !is_brief && small.program.calls.size() <= kLongestMinimal,
                       /*counts_reproductions=*/true));
}

bool Triage::is_known(const Evidence& sighting, const Observation& met, const std::string& sign,
                      bool is_from_search) {
  const auto known = store_.recognise(sign, functions_of(api_, sighting), is_from_search);
  if (!known || !is_from_search) return known.has_value();
  // A change may have opened a new way to the place of an old bug.
  if (known->status == Status::Old) {
    return !base_->changes().may_differ(sighting.program) ||
           base_->changes().is_beyond_base(sighting.program, sighting.fault.function) ||
           base_->shows(sighting, met);
  }
  if (known->needs_added_function && !base_->changes().has_added_function(sighting.program))
    return false;
  return !depends_on_heap_stacks(sighting.fault) || !std::has_single_bit(known->times_seen) ||
         known->times_seen > 64;
}

void Triage::investigate(const Evidence& sighting, const std::function<std::string()>& history,
                         bool is_from_search) {
  const Observation met = observe(sighting);
  const std::string sign = sign_with_rank(met);
  const bool is_suspicion = needs_leak_probe(met.kind) || is_excess(met.kind);
  if (met.is_benign || (needs_leak_probe(met.kind) && store_.is_doubted(sign)) ||
      is_known(sighting, met, sign, is_from_search)) {
    return;
  }
  if (base_ != nullptr && !is_suspicion && base_->shows(sighting, met))
    return store_as_met(sighting, sign, Status::Old);
  // One macro can make thousands of these, and so can one habit of a wrapper.
  if ((met.out_of_memory || met.kind == kinds::kReleaseDuringCall) && !is_suspicion &&
      store_.knows_cause(met) && base_ == nullptr)
    return store_as_met(sighting, sign, Status::New);

  const std::string earlier = is_suspicion ? "" : history();
  const bool is_patient =
      met.kind == kinds::kHang && !met.out_of_memory &&
      (store_.starts_slowly(met.function) || !circumstances_.has_returned(sighting.fault.function));
  std::optional<Evidence> confirmed = confirmation_.confirm(sighting, is_patient);
  if (!confirmed && !is_suspicion && !met.out_of_memory && !sighting.fault.follows_refusal)
    confirmed = confirmation_.confirm_by_history(sighting, earlier);
  if (confirmed) return store_confirmed(*confirmed, sign);
  if (!is_suspicion && !sighting.fault.follows_refusal)
    return store_unconfirmed(sighting, sign, earlier);
  if (is_patient) store_.note_slow_start(met.function);
  store_.doubt(sign);
  ++dismissed_;
}

void Triage::follow_up(const Sighting& sighting) {
  investigate(sighting.evidence, [&] { return sighting.history; }, /*is_from_search=*/false);
}

void Triage::investigate_witnessed() {
  while (const std::optional<Sighting> sighting = runner_.take()) follow_up(*sighting);
  runner_.forget();
}

void Triage::investigate(const Evidence& evidence) {
  found_at_ = circumstances_.seconds();
  investigate(evidence, [&] { return runner_.history(); }, /*is_from_search=*/true);
  investigate_witnessed();
}

// Large numbers excuse a long call, unless the base library is quick with the same.
std::optional<Observation> Triage::slowdown_in(const Program& program) {
  if (base_ == nullptr || !base_->changes().may_differ(program) ||
      base_->changes().has_added_function(program) || base_->runner().run(program, {}).is_fatal) {
    return std::nullopt;
  }
  const int function = runner_.run_fresh(program, {.diagnoses = true}).slow_function;
  if (function == kNone) return std::nullopt;
  const Fault fault{
      .kind = kinds::kHang,
      .function = function,
      .summary = "runs out of time or memory, where the base library returns at once"};
  Observation observation = with_program(observe({program, fault}), program);
  add_reproducers(observation, program);
  return observation;
}

void Triage::investigate_slowness(const Program& program, int function) {
  constexpr uint64_t kAlwaysTried = 8;
  if (base_ == nullptr || !base_->changes().may_differ(function)) return;
  const Evidence sighting{program, {.kind = kinds::kHang, .function = function}};
  const std::string sign = "slow|" + api_.functions[function].name;
  const uint64_t count = ++slow_calls_[function];
  if (store_.recognise(sign, functions_of(api_, sighting), /*counts=*/true) ||
      (count > kAlwaysTried && !std::has_single_bit(count))) {
    return;
  }
  found_at_ = circumstances_.seconds();
  if (std::optional<Observation> slowdown = slowdown_in(program)) store(sign, std::move(*slowdown));
  investigate_witnessed();
}

void Triage::compare_results(const Program& program) {
  if (!can_compare(program)) return;
  found_at_ = circumstances_.seconds();
  const std::optional<Differences::Difference> suspected =
      differences_.suspect(with_reads(api_, program, static_cast<int>(program.calls.size())));
  if (!suspected) {
    // It has had a fault like any program of the search.
    if (const std::optional<Sighting> sighting = runner_.take())
      investigate(sighting->evidence, [&] { return sighting->history; }, /*is_from_search=*/true);
    return investigate_witnessed();
  }
  const Evidence located = differences_.located(*suspected);
  const std::string sign = sign_with_rank(observe(located)) + (suspected->is_old ? "|old" : "");
  if (!store_.recognise(sign, functions_of(api_, located), /*counts=*/true)) {
    const std::optional<Differences::Difference> confirmed =
        differences_.confirm(*suspected, /*minimizes=*/true);
    if (!confirmed) return investigate_witnessed();
    store(sign, conclude(*confirmed));
  }
  runner_.forget_those_on_altered_memory();
  investigate_witnessed();
}

Triage::Replay Triage::replay(const Program& program) {
  Replay replay;
  if (std::optional<Evidence> evidence =
          confirmation_.run(program, thorough_request(), replay.execution)) {
    const bool minimizes = evidence->fault.is_in_background ||
                           may_be_lifetime_bug(api_, evidence->program, evidence->fault);
    if (minimizes) {
      evidence = confirmation_.minimized(*evidence, SIZE_MAX,
                                         [](const Evidence& /*smaller*/) { return true; });
    }
    if (!observe(*evidence).is_benign) {
      replay.observation =
          conclude(*evidence, minimizes, /*counts_reproductions=*/base_ != nullptr);
    }
  } else if (replay.execution.slow_function != kNone) {
    replay.observation = slowdown_in(program);
  }
  // A leak lets the program finish, and an old one must not hide what it gives.
  const bool is_settled = replay.observation && replay.observation->status != Status::Old;
  if (!is_settled && !replay.execution.is_fatal && can_compare(program)) {
    auto difference =
        differences_.suspect(with_reads(api_, program, static_cast<int>(program.calls.size())));
    if (difference) difference = differences_.confirm(*difference, /*minimizes=*/true);
    if (difference) replay.observation = conclude(*difference);
  }
  runner_.forget();
  return replay;
}

}  // namespace bindsan
