#include "harness/campaign/shortfall.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "harness/api/selection.h"
#include "harness/generator/catalogue.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

using Functions = std::vector<const Function*>;

// Unless it would leave none.
template <typename Predicate>
void narrow_to(Functions& functions, Predicate is_kept) {
  if (std::ranges::any_of(functions, is_kept)) std::erase_if(functions, std::not_fn(is_kept));
}

Functions wanted_functions(const Api& api, const Stats& stats) {
  Functions wanted;
  for (const Function& function : api.functions) {
    if (function.is_available && function.is_aimed && !function.is_service &&
        function.releases == kNone)
      wanted.push_back(&function);
  }
  narrow_to(wanted, [&](const Function* function) {
    return stats.changed.contains(function->name) && function->skip_reason != kLeftOutByUser;
  });
  // One that only tells a version works whatever state the library is in.
  narrow_to(wanted, [](const Function* function) {
    return !function->is_callable() || !function->params.empty() ||
           !function->single_results.empty();
  });
  return wanted;
}

std::string obstacle_of(const Function& function, const Stats& stats,
                        const std::set<std::string>& stopped) {
  if (!function.is_callable()) {
    return fmt::format("skipped: {}. A rule in a profile may make it callable",
                       function.skip_reason);
  }
  if (const auto error = stats.commonest_errors.find(function.name);
      error != stats.commonest_errors.end()) {
    return fmt::format(
        "failing with {:?}. Give what that asks for, in the environment or a profile's setup and "
        "hints",
        error->second);
  }
  if (stopped.contains(function.name))
    return "stopped for time or memory. Raise --timeout or --memory";
  if (stats.never_succeeded.contains(function.name))
    return "failing with no message. Check the profile's error channel";
  bool needs_handle = false;
  for_each_handle_input(function, [&](const Type& /*type*/) { needs_handle = true; });
  return needs_handle ? "never called, for want of a handle. Get what makes it to succeed, or give "
                        "the run more time"
                      : "never called. Give the run more time";
}

}  // namespace

std::string shortfall_of(const Api& api, const Report& report,
                         const std::set<std::string>& stopped) {
  constexpr size_t kLeastShare = 5;  // One in so many.
  constexpr size_t kObstaclesShown = 3;
  const Stats& stats = report.stats;
  std::set<std::string> tested = stats.succeeded;
  for (const Observation& observation : report.observations) {
    if (!observation.out_of_memory) tested.insert(observation.function);
  }
  const Functions wanted = wanted_functions(api, stats);
  std::map<std::string, Functions> by_obstacle;
  size_t count = 0;
  for (const Function* function : wanted) {
    if (tested.contains(function->name) || tested.contains(function->public_name())) {
      ++count;
    } else {
      by_obstacle[obstacle_of(*function, stats, stopped)].push_back(function);
    }
  }
  if (count * kLeastShare >= wanted.size()) return "";

  std::vector<std::pair<std::string, Functions>> obstacles(by_obstacle.begin(), by_obstacle.end());
  std::ranges::stable_sort(obstacles, std::greater(),
                           [](const auto& entry) { return entry.second.size(); });
  std::string text = fmt::format(
      "next to nothing was tested: {} of {} succeeded", count,
      counted(wanted.size(),
              stats.changed.contains(wanted.front()->name) ? "changed function" : "function"));
  for (const auto& [obstacle, functions] : obstacles | std::views::take(kObstaclesShown)) {
    text += fmt::format(
        "\n  {}{}: {}.", functions.front()->name,
        functions.size() > 1 ? fmt::format(" and {} more", functions.size() - 1) : "", obstacle);
  }
  return text;
}

}  // namespace bindsan
