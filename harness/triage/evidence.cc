#include "harness/triage/evidence.h"

#include <algorithm>

#include "harness/exec/leak_probe.h"
#include "harness/program/file_value.h"
#include "harness/triage/diagnosis.h"

namespace bindsan {
namespace {

constexpr uint32_t kLingerMilliseconds = 1000;

}  // namespace

Request thorough_request() {
  return {.diagnoses = true,
          .leak_rounds = kConfirmingLeakRounds,
          .linger_milliseconds = kLingerMilliseconds};
}

Request request_for(const Fault& fault) {
  return {.leak_rounds = needs_leak_probe(fault.kind) ? 1 : -1,
          .linger_milliseconds = fault.is_in_background ? kLingerMilliseconds : 0};
}

std::optional<Evidence> show_again(Runner& runner, const Evidence& earlier, const Request& request,
                                   const IsWanted& is_wanted) {
  constexpr uint32_t kAtEachEnd = 16;
  Program program = earlier.program;
  const auto attempt = [&]() -> std::optional<Evidence> {
    Execution execution = runner.run(program, request);
    if (!execution.fault || !is_wanted(*execution.fault)) return std::nullopt;
    return Evidence{program, std::move(*execution.fault), execution.is_fatal};
  };
  std::optional<Evidence> shown = attempt();
  const auto failing = std::ranges::find_if(program.calls, &Call::failing_allocation);
  if (shown || !earlier.fault.out_of_memory || failing == program.calls.end()) return shown;

  const uint32_t first_tried = std::exchange(failing->failing_allocation, 0);
  const std::vector<CallRecord> calls = runner.run(program, {}).calls;
  const size_t index = failing - program.calls.begin();
  const uint32_t count = index < calls.size() ? calls[index].allocations : 0;
  for (uint32_t i = 1; i <= count && !shown; ++i) {
    const bool is_near = std::max(i, first_tried) - std::min(i, first_tried) <= kAtEachEnd;
    failing->failing_allocation = i;
    if (i != first_tried && (is_near || i <= kAtEachEnd || i + kAtEachEnd > count))
      shown = attempt();
  }
  return shown;
}

Program calls_made(const Evidence& evidence) {
  Program program = evidence.program;
  const int call = evidence.fault.call;
  if (evidence.is_fatal && call != kNone && call < std::ssize(program.calls))
    program.calls.resize(call + 1);
  return program;
}

Observation observe(const Api& api, const std::string& library, const Evidence& evidence) {
  Observation observation = diagnose(api, library, evidence.fault);
  observation.is_farfetched = has_extreme_integer(api, evidence.program) ||
                              (api.trusts_files && has_mutant(api, evidence.program));
  return observation;
}

}  // namespace bindsan
