#include "harness/finding/finding.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

namespace bindsan {
namespace {

// Disjoint sets of observations, which never mix statuses.
class Groups {
 public:
  explicit Groups(const std::vector<Observation>& observations)
      : observations_(observations), parents_(observations.size()) {
    std::iota(parents_.begin(), parents_.end(), 0);
    for (size_t i = 0; i < observations.size(); ++i) {
      if (!observations[i].out_of_memory)
        plain_faults_.emplace(fault_of(i, observations[i].function), i);
    }
    for (size_t i = 0; i < observations.size(); ++i) {
      if (join_what_implies(i)) continue;
      join_by(observations[i].cause, i);
      join_by(observations[i].site, i);
    }
  }

  size_t root_of(size_t index) {
    while (parents_[index] != index) index = parents_[index] = parents_[parents_[index]];
    return index;
  }

 private:
  using FaultOf = std::tuple<Status, std::string_view, std::string_view>;

  FaultOf fault_of(size_t index, std::string_view function) const {
    const Observation& observation = observations_[index];
    return {observation.status,
            is_leak(observation.kind) ? kinds::kLeak : std::string_view(observation.kind),
            function};
  }

  void join(size_t first, size_t second) { parents_[root_of(first)] = root_of(second); }

  void join_by(std::string_view name, size_t index) {
    if (name.empty()) return;
    join(index, named_.try_emplace({observations_[index].status, name}, index).first->second);
  }

  bool join_what_implies(size_t index) {
    const Observation& observation = observations_[index];
    auto implier = plain_faults_.end();
    if (observation.out_of_memory) {
      // A function that throws or leaks on any error does so without memory too.
      implier = plain_faults_.find(fault_of(index, observation.function));
    } else if (observation.is_early_deleter) {
      // A deleter seems to run too early if a view is made that does not keep its base alive.
      implier = std::ranges::find_if(plain_faults_, [&](const auto& entry) {
        const std::string& function = observations_[entry.second].function;
        return function != observation.function && entry.first == fault_of(index, function) &&
               observation.program.find(" " + function + "(") != std::string::npos;
      });
    }
    if (implier != plain_faults_.end()) join(index, implier->second);
    return implier != plain_faults_.end();
  }

  const std::vector<Observation>& observations_;
  std::vector<size_t> parents_;
  std::map<FaultOf, size_t> plain_faults_;
  std::map<std::pair<Status, std::string_view>, size_t> named_;
};

// By the convention of operator libraries, it is not meant for users.
bool is_internal(const Observation& observation) {
  return observation.function.find("::_") != std::string::npos;
}

auto fitness_to_lead(const Observation* observation) {
  return std::tuple(observation->is_early_deleter, observation->reproductions == 0,
                    observation->is_uncalled, is_internal(*observation), observation->severity(),
                    observation->out_of_memory, order_of(observation->kind));
}

auto rank_of(const Finding& finding) {
  const Observation& lead = finding.lead();
  const int64_t held = lead.leaked_handles > 0 ? static_cast<int64_t>(lead.leaked_bytes) : 0;
  return std::tuple(lead.status, lead.is_uncalled, is_internal(lead), lead.severity(),
                    lead.blame == Blame::Runtime, order_of(lead.kind), -held,
                    std::string_view(lead.function), lead.line, std::string_view(lead.id));
}

}  // namespace

std::set<std::string> Finding::other_functions() const {
  std::set<std::string> functions;
  for (const Observation* observation : observations) {
    functions.insert(observation->function);
    functions.insert(observation->other_functions.begin(), observation->other_functions.end());
  }
  functions.erase(lead().function);
  return functions;
}

std::vector<Finding> findings_of(const std::vector<Observation>& observations) {
  Groups groups(observations);
  std::map<size_t, Finding> by_root;
  for (size_t i = 0; i < observations.size(); ++i)
    by_root[groups.root_of(i)].observations.push_back(&observations[i]);
  std::vector<Finding> findings;
  for (auto& [root, finding] : by_root) {
    std::ranges::stable_sort(finding.observations, {}, fitness_to_lead);
    findings.push_back(std::move(finding));
  }
  std::ranges::sort(findings, {}, rank_of);
  return findings;
}

}  // namespace bindsan
