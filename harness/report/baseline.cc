#include "harness/report/baseline.h"

#include <algorithm>
#include <map>

#include "harness/finding/acceptance.h"
#include "harness/report/findings_json.h"

namespace bindsan {

std::vector<Observation> read_baseline(const fs::path& file) {
  if (file.empty()) return {};
  std::vector<Observation> accepted = read_report(file).observations;
  std::erase_if(accepted, [](const Observation& observation) {
    return observation.status > Status::Accepted;
  });
  return accepted;
}

std::vector<Observation> accept_by_name(const std::vector<Observation>& accepted,
                                        std::vector<Observation>& observations) {
  std::vector<Observation> unmet;
  for (const Observation& stored : accepted) {
    bool is_met = std::ranges::any_of(observations, [&](const Observation& observation) {
      return observation.status == Status::Accepted && observation.id == stored.id;
    });
    // Two lines may read the same, so it takes one at most, and that of its own program first.
    for (const bool needs_same_program : {true, false}) {
      for (Observation& observation : observations) {
        if ((is_met && stored.is_located) || !is_same_by_name(stored, observation) ||
            (needs_same_program && stored.program != observation.program) ||
            (stored.is_located && observation.status == Status::Accepted)) {
          continue;
        }
        observation.status = Status::Accepted;
        is_met = true;
      }
    }
    if (!is_met) unmet.push_back(stored);
  }
  return unmet;
}

size_t accept_findings(const Report& report, const fs::path& file) {
  std::map<std::string, Observation> accepted;  // By id.
  for (Observation& stored : read_baseline(fs::exists(file) ? file : ""))
    accepted[stored.id] = std::move(stored);
  for (const Observation& gone : report.fixed) accepted.erase(gone.id);
  // Each stands for one observation at most, since two may differ only in their lines.
  std::set<std::string> matched;
  for (Observation observation : report.observations) {
    if (observation.status > Status::Accepted) continue;
    const auto earlier = std::ranges::find_if(accepted, [&](const auto& entry) {
      const auto& [id, stored] = entry;
      return stored.function == observation.function && !matched.contains(id) &&
             ((observation.status == Status::Accepted && id == observation.id) ||
              is_same_by_name(stored, observation));
    });
    if (earlier != accepted.end()) {
      observation.id = earlier->first;
      observation.other_ids.merge(earlier->second.other_ids);
      observation.other_functions.merge(earlier->second.other_functions);
    } else {
      observation.id =
          unique_id(observation, [&](const std::string& id) { return !accepted.contains(id); });
    }
    matched.insert(observation.id);
    accepted[observation.id] = observation;
  }
  std::vector<Observation> in_order;
  in_order.reserve(accepted.size());
  for (auto& [id, observation] : accepted) in_order.push_back(std::move(observation));
  std::ranges::stable_sort(in_order, {}, &Observation::function);
  write_file(file, baseline_json(in_order).dump(1) + "\n");
  return in_order.size();
}

}  // namespace bindsan
