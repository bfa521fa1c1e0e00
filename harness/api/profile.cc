#include "harness/api/profile.h"

#include <fnmatch.h>

#include <algorithm>

#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan {

void Pattern::add(const std::string& pattern) {
  constexpr size_t kLongest = 4096;
  constexpr int kMostGroups = 16;
  constexpr size_t kMostAlternatives = 100'000;
  if (pattern.size() > kLongest || std::ranges::count(pattern, '{') > kMostGroups) {
    throw InputError("a pattern has more than {} characters or {} braces", kLongest, kMostGroups);
  }
  const size_t close = pattern.find('}');
  const size_t open = pattern.rfind('{', close);
  if (close == std::string::npos || open == std::string::npos) {
    (pattern.find_first_of("*?[") == std::string::npos ? names_ : globs_).insert(pattern);
    if (++alternatives_ > kMostAlternatives) {
      throw InputError("a pattern has more than {} alternatives", kMostAlternatives);
    }
    return;
  }
  const std::string choices = pattern.substr(open + 1, close - open - 1);
  for (const std::string_view choice : split(choices, ',')) {
    add(fmt::format("{}{}{}", pattern.substr(0, open), choice, pattern.substr(close + 1)));
  }
}

bool Pattern::matches(const std::string& text) const {
  return names_.contains(text) || std::ranges::any_of(globs_, [&](const std::string& glob) {
           return fnmatch(glob.c_str(), text.c_str(), 0) == 0;
         });
}

void Settings::merge(const Settings& later) {
  for (const auto& [key, setting] : later.settings_) settings_[key] = setting;
}

const Setting* Settings::find(std::string_view key) const {
  const auto found = settings_.find(key);
  return found == settings_.end() ? nullptr : &found->second;
}

std::string Settings::text(std::string_view key) const {
  const std::vector<std::string> all = texts(key);
  return all.empty() ? "" : all.front();
}

std::vector<std::string> Settings::texts(std::string_view key) const {
  std::vector<std::string> result;
  for (const Literal& item : list(key)) {
    result.push_back(std::visit([](const auto& value) { return fmt::to_string(value); }, item));
  }
  return result;
}

std::vector<Literal> Settings::list(std::string_view key) const {
  const Setting* setting = find(key);
  return setting != nullptr ? setting->items : std::vector<Literal>();
}

int64_t Settings::integer(std::string_view key) const {
  const Setting* setting = find(key);
  return setting != nullptr ? std::get<int64_t>(setting->items.front()) : 0;
}

Pattern Settings::pattern(std::string_view key) const {
  Pattern result;
  try {
    for (const std::string& text : texts(key)) result.add(text);
  } catch (const InputError& error) {
    throw InputError("{}: {}", find(key)->origin, error.what());
  }
  return result;
}

}  // namespace bindsan
