#include "harness/api/blockers.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

namespace bindsan {

std::string format_blockers(const Api& api) {
  constexpr size_t kShown = 5;
  std::map<std::string, std::vector<const Function*>> held_back;
  for (const Function& function : api.functions) {
    if (!function.blocker.empty() && !function.is_service)
      held_back[function.blocker].push_back(&function);
  }
  std::vector<std::pair<std::string, std::vector<const Function*>>> worst(held_back.begin(),
                                                                          held_back.end());
  std::ranges::stable_sort(worst, std::greater(),
                           [](const auto& entry) { return entry.second.size(); });
  std::string text;
  for (const auto& [blocker, functions] : worst | std::views::take(kShown)) {
    if (functions.size() < 2) break;
    text += fmt::format("blocker  {}, which holds back {} and {} more\n", blocker,
                        functions.front()->name, functions.size() - 1);
  }
  return text;
}

}  // namespace bindsan
