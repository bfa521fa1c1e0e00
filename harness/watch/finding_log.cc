#include "harness/watch/finding_log.h"

#include "harness/finding/acceptance.h"
#include "harness/report/terminal.h"

namespace bindsan::watch {

bool FindingLog::merge(const Observation& finding) {
  const auto place = places_.find(finding.id);
  if (place == places_.end()) return false;
  Observation& known = findings_[place->second];
  ++known.times_seen;
  known.other_functions.insert(finding.other_functions.begin(), finding.other_functions.end());
  return true;
}

void FindingLog::add(Observation finding) {
  // A wrapper that forgets to keep its objects alive does so in hundreds of methods.
  constexpr size_t kCausesInFull = 5;
  if (std::ranges::any_of(
          accepted_, [&](const Observation& stored) { return is_same_by_name(stored, finding); })) {
    finding.status = Status::Accepted;
  }
  out_.save_files(finding);
  const bool has_cause = !finding.cause.empty();
  if (finding.status == Status::New && (!has_cause || causes_shown_.insert(finding.cause).second)) {
    if (has_cause && causes_shown_.size() > kCausesInFull) {
      fmt::print(log_, "bindsan: {}\n", format_brief_finding(finding));
    } else {
      fmt::print(log_, "\nbindsan: {}\n", format_finding(finding, out_.path()));
    }
    std::fflush(log_);
  }
  places_[finding.id] = findings_.size();
  findings_.push_back(std::move(finding));
}

void FindingLog::save(bool is_urgent) {
  constexpr int kRestPerWork = 50;
  const auto start = std::chrono::steady_clock::now();
  if (!is_urgent && start < next_save_) return;
  out_.save_report({.observations = findings_});
  next_save_ = start + (kRestPerWork * (std::chrono::steady_clock::now() - start));
}

}  // namespace bindsan::watch
