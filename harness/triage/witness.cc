#include "harness/triage/witness.h"

#include "harness/triage/diagnosis.h"
#include "harness/triage/history.h"

namespace bindsan {

Execution Witness::run(const Program& program, const Request& request) {
  Execution execution = runner_.run(program, request);
  const std::optional<Fault>& fault = execution.fault;
  if (fault && signs_.insert(sign_of(diagnose(api_, library(), *fault))).second) {
    sightings_.push_back(
        {.evidence = {program, *fault, execution.is_fatal},
         .history = std::string(latest_of(history())),
         .is_on_altered_memory = request.fill && (request.fill->alters_stack ||
                                                  request.fill->altered_allocations > 0)});
  }
  return execution;
}

std::optional<Sighting> Witness::take() {
  if (sightings_.empty()) return std::nullopt;
  Sighting oldest = std::move(sightings_.front());
  sightings_.pop_front();
  return oldest;
}

void Witness::forget_those_on_altered_memory() {
  std::erase_if(sightings_, [](const Sighting& sighting) { return sighting.is_on_altered_memory; });
}

void Witness::forget() {
  sightings_.clear();
  signs_.clear();
}

}  // namespace bindsan
