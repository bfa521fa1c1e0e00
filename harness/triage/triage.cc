#include "harness/triage/triage.h"

#include <algorithm>
#include <tuple>

#include "harness/exec/leak_probe.h"
#include "harness/triage/diagnosis.h"
#include "harness/triage/minimizer.h"

namespace bindsan {
namespace {

bool needs_leak_probe(const std::string& kind) {
  return kind == kinds::kLeak || kind == kinds::kLeakOnError || kind == kinds::kDeleterMissed;
}

// Each attempt that still crashes costs a process, and each that still hangs, seconds.
size_t attempts_for(const Execution& execution, const std::string& kind) {
  if (kind == kinds::kHang) return 2;
  return execution.is_fatal ? 40 : 200;
}

}  // namespace

Finding Triage::identify(Fault fault) {
  for (Stack& stack : fault.stacks) symbolizer_.symbolize(stack);
  return diagnose(target_.api(), target_.library(), fault);
}

Triage::Replay Triage::replay(Worker& worker, const Program& program) {
  worker.restart();
  Replay result{.execution = worker.run(program, {.diagnoses = true, .leak_rounds = kConfirmingLeakRounds})};
  if (result.execution.fault) {
    result.finding = identify(*result.execution.fault);
    result.finding->program = format_program(target_.api(), program);
  }
  return result;
}

bool Triage::note_if_known(const Finding& finding) {
  const std::scoped_lock lock(mutex_);
  const auto known = findings_.find(finding.id);
  if (known == findings_.end()) return false;
  if (known->second.function != finding.function) known->second.other_functions.insert(finding.function);
  return true;
}

bool Triage::add(const Finding& finding) {
  if (note_if_known(finding)) return false;
  const std::scoped_lock lock(mutex_);
  return findings_.emplace(finding.id, finding).second;
}

Finding Triage::minimized(Worker& worker, const Program& program, const Replay& confirmed) {
  const Finding& original = confirmed.finding.value();
  const Request request{.leak_rounds = needs_leak_probe(original.kind) ? 1 : -1};
  const auto is_same_bug = [&](const Finding& other) {
    return other.id == original.id && other.kind == original.kind && other.function == original.function;
  };
  const Program small = minimize(
      target_.api(), program, confirmed.execution.fault.value().call,
      [&](const Program& candidate) {
        const Execution execution = worker.run(candidate, request);
        return execution.fault && is_same_bug(identify(*execution.fault));
      },
      attempts_for(confirmed.execution, original.kind));
  // The attempts shared a process, so the result has still to stand alone.
  const std::optional<Finding> finding = small == program ? original : replay(worker, small).finding;
  return finding && is_same_bug(*finding) ? *finding : original;
}

Triage::Verdict Triage::investigate(Worker& worker, const Fault& fault, const Program& program) {
  if (note_if_known(identify(fault))) return {.is_confirmed = true};
  // What the fresh process shows is the truth, even where it is another fault.
  const Replay confirmed = replay(worker, program);
  if (!confirmed.finding) return {};
  if (!add(*confirmed.finding)) return {.is_confirmed = true};

  Finding finding = minimized(worker, program, confirmed);
  const std::scoped_lock lock(mutex_);
  Finding& recorded = findings_[finding.id];
  finding.other_functions = recorded.other_functions;
  recorded = finding;
  return {.is_confirmed = true, .finding = std::move(finding)};
}

std::vector<Finding> Triage::findings() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Finding> all;
  all.reserve(findings_.size());
  for (const auto& [id, finding] : findings_) all.push_back(finding);
  std::ranges::sort(all, {}, [](const Finding& f) { return std::tie(f.blame, f.kind, f.function, f.id); });
  return all;
}

}  // namespace bindsan
