#include "harness/infer/source/revision.h"

#include <algorithm>
#include <ranges>

namespace bindsan {

void Revision::settle(const std::string& param, Reading settings, std::string doubt,
                      std::vector<Reading> otherwise) {
  const auto is_promised = [&](const auto& setting) { return is_stated(param, setting.first); };
  if (std::ranges::any_of(settings, is_promised)) return;
  const Certainty certainty = doubt.empty() ? Certainty::Implemented : Certainty::Guessed;
  overrule(reader.rules, {.function = reader.function.name,
                          .param = param,
                          .settings = std::move(settings),
                          .certainty = certainty,
                          .doubt = std::move(doubt),
                          .otherwise = std::move(otherwise)});
}

void Revision::forget(const std::string& param, std::initializer_list<const char*> keys) {
  InferredRule placeholder{.function = reader.function.name, .param = param};
  for (const char* key : keys) placeholder.settings[key] = false;
  overrule(reader.rules, std::move(placeholder));
  reader.rules.pop_back();
}

const InferredRule* Revision::rule_with(const std::string& param, const std::string& key) const {
  for (const InferredRule& rule : reader.rules | std::views::reverse) {
    if (rule.param == param && rule.settings.contains(key)) return &rule;
  }
  return nullptr;
}

std::string Revision::setting(const std::string& param, const std::string& key) const {
  const InferredRule* rule = rule_with(param, key);
  const auto* text = rule != nullptr ? std::get_if<std::string>(&rule->settings.at(key)) : nullptr;
  return text != nullptr ? *text : "";
}

bool Revision::is_guessed(const std::string& param, const std::string& key) const {
  const InferredRule* rule = rule_with(param, key);
  return rule != nullptr && rule->certainty == Certainty::Guessed;
}

bool Revision::is_stated(const std::string& param, const std::string& key) const {
  const InferredRule* rule = rule_with(param, key);
  return rule != nullptr && rule->certainty == Certainty::Stated;
}

bool accepts_null(const ArgumentFacts& argument) {
  return argument.is_tested_for_null && !argument.is_refused_if_null && !argument.is_used_untested;
}

}  // namespace bindsan
