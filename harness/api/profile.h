// A profile as written: the conventions of a binding, checked for form but not yet applied to any
// header. docs/profiles.md describes every key.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "harness/api/model.h"

namespace bindsan {

// Shell-style patterns, in which {a,b} stands for either.
class Pattern {
 public:
  void add(const std::string& pattern);
  bool empty() const { return alternatives_ == 0; }
  bool matches(const std::string& text) const;

 private:
  std::set<std::string> names_;  // With no wildcard.
  std::set<std::string> globs_;
  size_t alternatives_ = 0;
};

struct Setting {
  std::vector<Literal> items;  // One, unless the key takes a list. Bools are 0 and 1.
  std::string origin;          // "file:line", for messages.
};

class Settings {
 public:
  void set(const std::string& key, Setting setting) { settings_[key] = std::move(setting); }
  // The settings of `later` win.
  void merge(const Settings& later);

  // Null if the key is absent.
  const Setting* find(std::string_view key) const;
  // Each is empty, zero or false if the key is absent.
  std::string text(std::string_view key) const;
  std::vector<std::string> texts(std::string_view key) const;
  std::vector<Literal> list(std::string_view key) const;
  int64_t integer(std::string_view key) const;
  bool flag(std::string_view key) const { return integer(key) != 0; }
  Pattern pattern(std::string_view key) const;

 private:
  std::map<std::string, Setting, std::less<>> settings_;
};

// An empty pattern selects everything.
struct Rule {
  Pattern function;
  Pattern param;
  Pattern type;
  Pattern next;        // The name of the integer parameter that follows.
  Pattern annotation;  // The source text before the parameter's name.
  Settings settings;

  // The TOML settings of each other reading of what the rule selects. The model ignores them.
  std::vector<std::string> other_readings() const { return settings.texts("otherwise"); }
  bool selects_params() const {
    return !param.empty() || !type.empty() || !next.empty() || !annotation.empty();
  }
};

struct NamedSettings {
  std::string name;
  Settings settings;
};

struct NamedCodes {
  std::string name;
  // The value of each is a number, or the name of the function that returns it.
  std::vector<std::pair<std::string, Setting>> codes;
};

struct Profile {
  Settings general;
  Settings errors;
  Settings table;
  std::vector<NamedSettings> handles;
  std::vector<NamedCodes> code_sets;
  std::vector<Rule> rules;  // Later ones win.
};

struct ProfileSource {
  std::string name;
  std::string text;
};

// Each source adds to those before it. Throws InputError with the file and line.
Profile parse_profile(const std::vector<ProfileSource>& sources);

// A built-in profile or a file, after the profiles that it extends.
std::vector<ProfileSource> read_profile(const std::string& name_or_path);

}  // namespace bindsan
