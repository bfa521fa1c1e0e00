// The part of Triage that finds out what has become of a stored observation.
#include "harness/program/text.h"
#include "harness/support/error.h"
#include "harness/triage/diagnosis.h"
#include "harness/triage/triage.h"

namespace bindsan {

// Of the allocations that may fail, the one on the stored line is preferred.
std::optional<Observation> Triage::show_stored(const Observation& stored, const Program& program,
                                               std::string& sign) {
  if (is_difference(stored.kind)) {
    auto difference = differences_.suspect(program);
    if (difference) sign = sign_with_rank(observe(differences_.located(*difference)));
    if (difference) difference = differences_.confirm(*difference, /*minimizes=*/false);
    const std::optional<Observation> today =
        difference ? std::optional(conclude(*difference)) : std::nullopt;
    return today && is_still(stored, *today) ? today : std::nullopt;
  }
  const Evidence earlier{
      .program = program,
      .fault = {.kind = stored.kind, .out_of_memory = fails_an_allocation(program)}};
  Request request = needs_leak_probe(stored.kind) ? request_for(earlier.fault) : thorough_request();
  request.diagnoses = !is_excess(stored.kind);
  const auto is_on_line = [&](const Fault& fault) {
    return is_same_by_name(stored, with_program(observe({program, fault}), program));
  };
  std::optional<Evidence> evidence;
  if (stored.is_located && earlier.fault.out_of_memory)
    evidence = show_again(runner_, earlier, request, is_on_line);
  // It leaves nothing behind, so one process can show them all.
  if (!evidence && stored.is_located && stored.kind == kinds::kExceptionEscape &&
      !earlier.fault.out_of_memory)
    evidence = show_again(runner_, earlier, request, is_on_line);
  if (!evidence) {
    runner_.restart();
    evidence = show_again(runner_, earlier, request, [](const Fault& /*fault*/) { return true; });
  }
  if (!evidence) return stored.kind == kinds::kHang ? slowdown_in(program) : std::nullopt;
  sign = sign_with_rank(observe(*evidence));
  for (const bool is_minimal : {true, false}) {
    if (is_still(stored, observe(confirmation_.traced_back(*evidence, is_minimal))))
      return conclude(*evidence, is_minimal, /*counts_reproductions=*/false);
  }
  return std::nullopt;
}

Revisit Triage::revisit(const Observation& stored, bool is_accepted, bool stores) {
  constexpr int kAttemptsIfUnsteady = 30;
  Revisit revisit{.stored = stored};
  std::optional<Program> program;
  try {
    if (!stored.program.empty()) program = parse_program(api_, stored.program);
  } catch (const InputError&) {
    revisit.is_fixed = api_.find_function(stored.function) == kNone;
  }
  std::string sign;
  if (program && device_used_by(api_, *program) == stored.device &&
      (stored.kind != kinds::kChangedResult || base_ != nullptr)) {
    const bool is_rare = stored.attempts > 0 && stored.reproductions == 0;
    const int attempts =
        stored.reproductions < stored.attempts && !is_rare ? kAttemptsIfUnsteady : 1;
    for (int i = 0; i < attempts && !revisit.today && sign.empty(); ++i)
      revisit.today = show_stored(stored, *program, sign);
    // That a rare fault stays away says nothing.
    revisit.is_fixed = !revisit.today && sign.empty() && !is_rare;
  }
  if (is_accepted) store_.accept(revisit);
  if (revisit.today && stores) {
    Observation today = *revisit.today;
    if (!stored.id.empty()) today.change_id(stored.id);
    if (stored.reproductions < stored.attempts) {
      today.reproductions = stored.reproductions;
      today.attempts = stored.attempts;
    }
    store(sign, std::move(today));
  }
  if (!stores) runner_.forget();
  return revisit;
}

}  // namespace bindsan
