#include "harness/infer/inferred_rule.h"

#include <algorithm>

namespace bindsan {

void overrule(std::vector<InferredRule>& rules, InferredRule better) {
  const auto is_settled = [&](const auto& setting) {
    return better.settings.contains(setting.first);
  };
  for (InferredRule& rule : rules) {
    if (rule.function != better.function || rule.param != better.param) continue;
    if (std::erase_if(rule.settings, is_settled) > 0) {
      rule.doubt.clear();
      rule.on_trial.reset();
    }
    std::erase_if(rule.otherwise,
                  [&](const Reading& other) { return std::ranges::any_of(other, is_settled); });
  }
  std::erase_if(rules, [](const InferredRule& rule) {
    return rule.settings.empty() && rule.otherwise.empty();
  });
  rules.push_back(std::move(better));
}

}  // namespace bindsan
