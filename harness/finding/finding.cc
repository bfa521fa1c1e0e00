#include "harness/finding/finding.h"

#include <algorithm>
#include <tuple>

namespace bindsan {

bool Finding::is_same_bug(const Finding& other) const {
  const auto is_mine = [&](const std::string& name) {
    return name == id || other_ids.contains(name);
  };
  return is_mine(other.id) || std::ranges::any_of(other.other_ids, is_mine);
}

void Finding::join(const Finding& twin) {
  other_functions.insert(twin.function);
  other_functions.insert(twin.other_functions.begin(), twin.other_functions.end());
  other_functions.erase(function);
  other_ids.insert(twin.id);
  other_ids.insert(twin.other_ids.begin(), twin.other_ids.end());
  other_ids.erase(id);
}

void add_or_join(std::vector<Finding>& findings, const Finding& finding) {
  const auto twin = std::ranges::find_if(
      findings, [&](const Finding& known) { return known.is_same_bug(finding); });
  if (twin == findings.end()) return findings.push_back(finding);
  twin->join(finding);
}

void sort_findings(std::vector<Finding>& findings) {
  std::ranges::sort(findings, {},
                    [](const Finding& f) { return std::tie(f.blame, f.kind, f.function, f.id); });
}

}  // namespace bindsan
