#include "harness/report/baseline.h"

#include <algorithm>

#include "harness/program/text.h"
#include "harness/report/findings_json.h"
#include "harness/support/error.h"
#include "harness/triage/triage.h"

namespace bindsan {
namespace {

bool contains(const std::vector<Finding>& findings, const Finding& wanted) {
  return std::ranges::any_of(findings, [&](const Finding& f) { return f.is_same_bug(wanted); });
}

bool is_fixed(const Finding& finding, const Api& api, Triage& triage, Worker& worker) {
  constexpr int kAttemptsIfUnsteady = 30;
  const int function = index_by_name(api.functions, finding.function);
  if (function == kNone) return true;
  if (!api.functions[function].is_aimed) return false;
  Program program;
  try {
    program = parse_program(api, finding.program);
  } catch (const InputError&) {
    return false;
  }
  if (device_used_by(api, program) != finding.device) return false;
  for (int i = finding.reproductions < finding.attempts ? kAttemptsIfUnsteady : 1; i > 0; --i) {
    const Triage::Replay replay = triage.replay(worker, program);
    if (replay.finding || replay.execution.is_fatal) return false;
  }
  return true;
}

}  // namespace

Baseline::Baseline(const fs::path& file) {
  if (!file.empty()) accepted_ = read_report(file).findings;
}

std::vector<std::string> Baseline::programs() const {
  std::vector<std::string> texts;
  for (const Finding& finding : accepted_) {
    if (!finding.program.empty()) texts.push_back(finding.program);
  }
  return texts;
}

std::vector<Finding> Baseline::mark(std::vector<Finding>& findings) const {
  for (Finding& finding : findings) finding.is_accepted = contains(accepted_, finding);
  std::vector<Finding> unseen = accepted_;
  std::erase_if(unseen, [&](const Finding& accepted) { return contains(findings, accepted); });
  return unseen;
}

std::vector<Finding> fixed_among(const std::vector<Finding>& unseen, const PreparedTarget& target) {
  if (unseen.empty()) return {};
  Worker worker(target);
  Triage triage(target);
  std::vector<Finding> fixed = unseen;
  std::erase_if(fixed, [&](const Finding& finding) {
    return finding.program.empty() || !is_fixed(finding, target.api(), triage, worker);
  });
  return fixed;
}

size_t accept_findings(const Report& report, const fs::path& file) {
  std::vector<Finding> accepted;
  if (fs::exists(file)) accepted = read_report(file).findings;
  std::erase_if(accepted, [&](const Finding& finding) { return contains(report.fixed, finding); });
  for (const Finding& finding : report.findings) add_or_join(accepted, finding);
  sort_findings(accepted);
  write_file(file, baseline_json(accepted).dump(1) + "\n");
  return accepted.size();
}

}  // namespace bindsan
