#include "harness/triage/base.h"

#include <algorithm>

#include "harness/finding/acceptance.h"
#include "harness/triage/diagnosis.h"
#include "harness/triage/history.h"

namespace bindsan {

bool Changes::may_differ(const Program& program) const {
  return std::ranges::any_of(program.calls,
                             [&](const Call& call) { return may_differ(call.function); });
}

bool Changes::has_added_function(const Program& program) const {
  return std::ranges::any_of(
      program.calls, [&](const Call& call) { return functions[call.function] == Change::Added; });
}

// Lines and helpers move between builds, so the program has to tell the place.
IsWanted Base::agreement(const Evidence& evidence, const Observation& met,
                         const Runner& runner) const {
  return [&](const Fault& fault) {
    const Observation theirs = diagnose(api_, runner.library(), fault);
    if (theirs.function != met.function && !(met.is_of_no_call() && theirs.is_of_no_call()))
      return false;
    if (is_memory_error(met.kind) && is_memory_error(theirs.kind) &&
        !changes_.may_differ(calls_made(evidence))) {
      return true;
    }
    return are_alike(met, theirs) && is_no_worse(theirs, met);
  };
}

bool Base::shows(const Evidence& evidence, const Observation& met) {
  const IsWanted agrees = agreement(evidence, met, runner_);
  const auto is_wanted = [&](const Fault& fault) {
    return (fault.call == evidence.fault.call || met.is_of_no_call() || !evidence.is_fatal) &&
           agrees(fault);
  };
  return show_again(runner_, evidence, request_for(evidence.fault), is_wanted).has_value();
}

bool Base::shows_afresh(Runner& runner, const Evidence& evidence, const Observation& met,
                        const Request& request) const {
  runner.restart();
  return show_again(runner, evidence, request, agreement(evidence, met, runner)).has_value();
}

// Neither library shows it at will.
bool Base::has_unsteady(const Evidence& evidence, const Observation& met) {
  if (run_history(runner_, parse_history(api_, met.history), request_for(evidence.fault),
                  agreement(evidence, met, runner_))) {
    return true;
  }
  const bool is_unchanged = !changes_.may_differ(api_.find_function(met.function));
  if (met.out_of_memory) {
    // The calls that have made its arguments have no say in how a function copes. It may be an
    // allocation of a first use, which warming up leaves out.
    return met.blame == Blame::Runtime || is_unchanged ||
           shows_afresh(runner_, evidence, met, {.warms_up = false});
  }
  const int call = evidence.fault.call;
  const bool has_call = call != kNone && call < std::ssize(evidence.program.calls);
  return is_unchanged &&
         !changes_.may_differ(has_call ? slice(api_, evidence.program, call) : evidence.program);
}

bool Base::has(const Evidence& evidence, const Observation& met, Runner& today) {
  constexpr uint32_t kRepeatMilliseconds = 500;
  if (changes_.is_identical) return true;
  Request request = request_for(evidence.fault);
  request.diagnoses = !is_excess(met.kind);
  // An overflow that jumps the red zone is caught only if no block lies there. Repeating moves
  // them.
  if (!met.is_steady() || is_stray_access(met.kind))
    request.repeat_milliseconds = kRepeatMilliseconds;
  // Whether a wild access hits anything depends on where the libraries lie, which no fork changes.
  const auto any_other_load = [&](Loads& loads, const Runner& runner, bool shows_it) {
    for (std::unique_ptr<Runner>& load : loads) {
      if (!load) load = runner.another();
      if (shows_afresh(*load, evidence, met, request) == shows_it) return true;
    }
    return false;
  };
  if (shows_afresh(runner_, evidence, met, request)) return true;

  const bool may_differ = changes_.may_differ(calls_made(evidence));
  const bool is_luck = !met.is_steady() || (evidence.is_fatal && met.is_wild());
  if (may_differ && !is_luck) return false;
  if (any_other_load(base_loads_, runner_, /*shows_it=*/true)) return true;
  if (!met.is_steady()) return has_unsteady(evidence, met);
  // If the files show no change, it takes more to call it new.
  return !may_differ && any_other_load(today_loads_, today, /*shows_it=*/false);
}

}  // namespace bindsan
