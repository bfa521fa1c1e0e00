#include "harness/triage/confirmation.h"

#include "harness/program/text.h"
#include "harness/triage/attribution.h"
#include "harness/triage/diagnosis.h"
#include "harness/triage/history.h"
#include "harness/triage/minimizer.h"

namespace bindsan {
namespace {

// Each attempt that still crashes costs a process, which is dear on a GPU. Each that waits for a
// thread in vain costs seconds.
size_t attempts_for(const Evidence& evidence, const Api& api) {
  const Fault& fault = evidence.fault;
  // A program of operators is small to begin with.
  if (api.front_end == FrontEnd::Schemas && evidence.is_fatal) return 5;
  // There are hundreds, and each fork of .NET has much to copy.
  if (api.front_end == FrontEnd::Assembly) return evidence.is_fatal ? 8 : 30;
  if (is_gpu(api.device) && (evidence.is_fatal || fault.kind == kinds::kDeviceFault)) return 6;
  if (fault.is_in_background) return 12;
  return evidence.is_fatal ? 40 : 200;
}

Request confirming(const Fault& fault) {
  Request request = needs_leak_probe(fault.kind) ? thorough_request() : request_for(fault);
  request.diagnoses = true;
  return request;
}

}  // namespace

std::optional<Evidence> Confirmation::run(const Program& program, const Request& request,
                                          Execution& execution) {
  execution = runner_.run_fresh(program, request);
  if (!execution.fault) return std::nullopt;
  const Fault& fault = *execution.fault;
  Evidence evidence{program, fault, execution.is_fatal};
  if (fault.breaks_contract || fault.call < 1 ||
      (!is_stray_access(fault.kind) && !is_corruption(fault.kind)))
    return evidence;
  const Program checked = with_reads(api_, program, fault.call);
  if (std::ssize(checked.calls) == fault.call) return evidence;
  const Execution earlier = runner_.run_fresh(checked, {.diagnoses = true});
  const bool is_news =
      earlier.fault && is_corruption(earlier.fault->kind) &&
      (earlier.fault->kind != fault.kind || earlier.fault->function != fault.function);
  return is_news ? Evidence{checked, *earlier.fault, earlier.is_fatal} : evidence;
}

// A fresh process has closer guards and knows more of the heap, so it may say the same better.
IsWanted Confirmation::explains(const Evidence& sighting) const {
  return [this, sign = observe(api_, runner_.library(), sighting),
          is_fatal = sighting.is_fatal](const Fault& fault) {
    const Observation shown = diagnose(api_, runner_.library(), fault);
    if (sign_of(shown) == sign_of(sign)) return true;
    if (needs_leak_probe(sign.kind))
      return needs_leak_probe(shown.kind) && shown.function == sign.function;
    if (!is_fatal || is_excess(sign.kind) || is_excess(shown.kind)) return false;
    if (is_corruption(shown.kind) || shown.kind == kinds::kKeptArgument) return true;
    const bool is_of_memory =
        is_memory_error(shown.kind) && (is_memory_error(sign.kind) || is_corruption(sign.kind));
    return (is_of_memory || shown.kind == sign.kind) &&
           (shown.function == sign.function || sign.is_in_background || is_corruption(sign.kind)) &&
           (shown.place == sign.place || shown.place.empty() || sign.place.empty());
  };
}

// Only the last run has to wait for the whole limit, so the program is made smaller first.
std::optional<Evidence> Confirmation::confirm_excess(const Evidence& sighting,
                                                     const Request& request) {
  constexpr size_t kAttempts = 4;
  const IsWanted is_wanted = explains(sighting);
  const auto still_fails = [&](const Program& candidate) {
    const Execution execution = runner_.run_fresh(candidate, {});
    return execution.fault && is_wanted(*execution.fault);
  };
  const Program small =
      minimize(api_, sighting.program, sighting.fault.call, still_fails, kAttempts);
  for (const Program* program : {&small, &sighting.program}) {
    Execution execution;
    std::optional<Evidence> evidence = run(*program, request, execution);
    if (evidence && is_wanted(evidence->fault)) return evidence;
    if (small == sighting.program) break;
  }
  return std::nullopt;
}

std::optional<Evidence> Confirmation::confirm(const Evidence& sighting, bool is_patient) {
  const IsWanted is_wanted = explains(sighting);
  Request request = confirming(sighting.fault);
  request.is_patient = is_patient;
  if (sighting.fault.out_of_memory) {
    runner_.restart();
    return show_again(runner_, sighting, request, is_wanted);
  }
  if (is_excess(sighting.fault.kind)) return confirm_excess(sighting, request);
  // A crash that depends on the heap or on a thread may need another try.
  for (int tries = needs_leak_probe(sighting.fault.kind) || sighting.fault.is_in_background ? 1 : 3;
       tries > 0; --tries) {
    Execution execution;
    std::optional<Evidence> evidence = run(sighting.program, request, execution);
    if (evidence && is_wanted(evidence->fault)) return evidence;
  }
  return std::nullopt;
}

std::optional<Evidence> Confirmation::confirm_by_history(const Evidence& sighting,
                                                         std::string_view history) {
  const IsWanted is_wanted = explains(sighting);
  // Operators seldom keep a state. What earlier programs have left in the heap is not worth
  // seconds.
  constexpr size_t kMostBytesOfOperators = size_t{16} << 10;
  if (api_.front_end != FrontEnd::Headers && history.size() > kMostBytesOfOperators)
    history.remove_prefix(history.rfind(kVersionLine, history.size() - kMostBytesOfOperators));
  const std::optional<Program> program = shortest_history(
      api_, runner_, parse_history(api_, history), request_for(sighting.fault), is_wanted);
  if (!program) return std::nullopt;
  Execution execution;
  std::optional<Evidence> evidence = run(*program, confirming(sighting.fault), execution);
  return evidence && is_wanted(evidence->fault) ? evidence : std::nullopt;
}

Evidence Confirmation::minimized(const Evidence& confirmed, size_t most_attempts,
                                 const std::function<bool(const Evidence&)>& is_wanted) {
  if (is_excess(confirmed.fault.kind)) return confirmed;
  const Observation original = diagnose(api_, runner_.library(), confirmed.fault);
  const auto same_bug_in = [&](const Program& program, const Request& request) {
    const Execution execution = runner_.run(program, request);
    std::optional<Evidence> evidence;
    if (!execution.fault || execution.fault->kind != original.kind) return evidence;
    const Observation shown = diagnose(api_, runner_.library(), *execution.fault);
    if (sign_of(shown) == sign_of(original) && shown.blame == original.blame)
      evidence = {program, *execution.fault, execution.is_fatal};
    return evidence;
  };
  // Attempts that share a process are quicker, but their result may not stand alone.
  for (const bool shares_process : {true, false}) {
    const auto still_fails = [&](const Program& candidate) {
      if (!shares_process || original.is_in_background) runner_.restart();
      const std::optional<Evidence> evidence = same_bug_in(candidate, request_for(confirmed.fault));
      return evidence && is_wanted(*evidence);
    };
    const Program small = minimize(api_, confirmed.program, confirmed.fault.call, still_fails,
                                   std::min(most_attempts, attempts_for(confirmed, api_)));
    if (small == confirmed.program) break;
    runner_.restart();
    if (std::optional<Evidence> evidence = same_bug_in(small, confirming(confirmed.fault)))
      return *evidence;
  }
  return confirmed;
}

Evidence Confirmation::traced_back(Evidence evidence, bool is_minimal) {
  auto& [program, fault, is_fatal] = evidence;
  if (fault.is_in_background) {
    attribute_background_fault(api_, is_minimal ? program : Program(), fault);
    return evidence;
  }
  if (is_minimal) attribute_lifetime_bug(api_, program, fault);
  attribute_to_failed_call(api_, program, runner_, diagnose(api_, runner_.library(), fault).blame,
                           fault);
  return evidence;
}

// The oracles give the same verdict every time, but a crash can depend on the heap or on a thread.
void Confirmation::count_reproductions(const Evidence& evidence, Observation& observation) {
  constexpr uint32_t kAttemptsIfSteady = 2;
  constexpr uint32_t kAttempts = 10;
  if (!evidence.is_fatal || is_excess(evidence.fault.kind)) return;
  const IsWanted is_wanted = explains(evidence);
  for (; observation.attempts < (observation.is_steady() ? kAttemptsIfSteady : kAttempts);
       ++observation.attempts) {
    const Execution execution = runner_.run_fresh(evidence.program, confirming(evidence.fault));
    if (execution.fault && is_wanted(*execution.fault)) ++observation.reproductions;
  }
}

}  // namespace bindsan
