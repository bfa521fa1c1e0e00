#include "harness/infer/profile_writer.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

namespace bindsan {
namespace {

using Place = Survey::Errors::Place;

// A TOML string. Only identifiers and the ASCII of comments come here.
std::string toml_of(const std::string& text) {
  std::string plain = text;
  std::erase_if(plain, [](unsigned char c) { return c < ' ' || c == 0x7f; });
  if (plain.find_first_of("\"\\") == std::string::npos) return '"' + plain + '"';
  if (plain.find('\'') == std::string::npos) return '\'' + plain + '\'';
  std::string escaped;
  for (const char c : plain)
    escaped += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return '"' + escaped + '"';
}

std::string toml_of(bool flag) { return fmt::to_string(flag); }
std::string toml_of(int64_t number) { return fmt::to_string(number); }
std::string toml_of(double number) { return fmt::format("{:e}", number); }

template <typename T>
std::string toml_of(const std::vector<T>& list) {
  std::vector<std::string> items;
  items.reserve(list.size());
  for (const T& item : list) items.push_back(toml_of(item));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string toml_of(const Reading& reading) {
  std::vector<std::string> settings;
  for (const auto& [key, value] : reading)
    settings.push_back(key + " = " + std::visit([](const auto& v) { return toml_of(v); }, value));
  return fmt::to_string(fmt::join(settings, ", "));
}

std::string setting(std::string_view key, const std::string& value) {
  return value.empty() ? "" : fmt::format("{} = {}\n", key, toml_of(value));
}

// A type's spelling as a pattern.
std::string literal_pattern(std::string_view spelling) {
  std::string pattern;
  for (const char c : spelling)
    pattern += c == '*' || c == '[' || c == '?' ? std::string{'[', c, ']'} : std::string{c};
  return pattern;
}

// One for each function and parameter, in which the later of two settings wins.
std::vector<InferredRule> combined(const std::vector<InferredRule>& rules) {
  std::vector<InferredRule> all;
  std::map<std::pair<std::string, std::string>, size_t> index_of;
  for (const InferredRule& rule : rules) {
    const auto [entry, is_new] = index_of.try_emplace({rule.function, rule.param}, all.size());
    InferredRule& whole = is_new ? all.emplace_back(rule) : all[entry->second];
    for (const auto& [key, value] : rule.settings) whole.settings[key] = value;
    if (whole.doubt.empty()) whole.doubt = rule.doubt;
    for (const Reading& other : rule.otherwise) {
      if (std::ranges::count(whole.otherwise, other) == 0) whole.otherwise.push_back(other);
    }
  }
  return all;
}

// All but its function.
std::string write_settings(const InferredRule& rule) {
  Reading all = rule.settings;
  if (!rule.doubt.empty()) all["unsure"] = rule.doubt;
  std::vector<std::string> others;
  others.reserve(rule.otherwise.size());
  for (const Reading& other : rule.otherwise) others.push_back(toml_of(other));
  if (!others.empty()) all["otherwise"] = others;
  return (rule.param.empty() ? "" : "param = " + toml_of(rule.param) + ", ") + toml_of(all);
}

// Functions that have a rule in common share a line.
std::string write_rules(const std::vector<InferredRule>& rules) {
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  std::map<std::string, size_t> group_of;
  for (const InferredRule& rule : combined(rules)) {
    if (rule.settings.empty() && rule.otherwise.empty()) continue;
    const auto [entry, is_new] = group_of.try_emplace(write_settings(rule), groups.size());
    if (is_new) groups.emplace_back(entry->first, std::vector<std::string>());
    groups[entry->second].second.push_back(rule.function);
  }
  std::string text;
  for (const auto& [settings, functions] : groups) {
    text += fmt::format("  {{ function = {}, {} }},\n",
                        functions.size() == 1 ? toml_of(functions.front()) : toml_of(functions),
                        settings);
  }
  return text;
}

std::string write_error_rule(const Survey::Errors& errors) {
  if (errors.place == Place::Status) {
    return fmt::format("  {{ type = {}, as = \"error\" }},\n",
                       toml_of(literal_pattern(errors.type)));
  }
  if (errors.place != Place::Result && errors.place != Place::Param) return "";
  return fmt::format("  {{ param = \"{}\", type = {:?}, as = \"error\" }},\n",
                     errors.place == Place::Result ? "return" : "*{[eE]rr,[sS]tatus}*",
                     literal_pattern(errors.type));
}

std::string write_errors(const Survey::Errors& errors) {
  if (errors.place == Place::Nowhere) return "\n# No error channel was found.\n";
  const std::string settings =
      setting("poll", errors.poll) + setting("make", errors.make) + setting("code", errors.code) +
      setting("clear", errors.clear) + setting("message", errors.message) +
      setting("release", errors.release) +
      (errors.success == 0 ? "" : fmt::format("success = {}\n", errors.success));
  return settings.empty() ? "" : "\n[errors]\n" + settings;
}

std::string write_handle(const Survey::Handle& handle) {
  std::string text =
      fmt::format("\n[handles.{:?}]\n{}", handle.name, handle.is_tensor ? "tensor = true\n" : "");
  if (handle.is_shared) text += "shared = true\n";
  if (handle.is_arena) text += "arena = true\n";
  if (handle.is_resident()) text += "# No release function was found.\n";
  if (!handle.releases.empty()) text += setting("release", handle.releases.front());
  if (!handle.variants.empty()) text += "variants = " + toml_of(handle.variants) + "\n";
  return text + setting("variant_functions", handle.variant_functions) +
         setting("finish", handle.finish) + setting("copy", handle.copy) +
         setting("read", handle.read);
}

std::string write_table(const Survey::Table& table) {
  if (table.type.empty()) return "";
  return "\n[table]\n" + setting("type", table.type) + setting("entry", table.entry) +
         setting("selector", table.selector) +
         (table.selector.empty() ? "" : fmt::format("version = {}\n", table.version));
}

// Those that rules take their codes from.
std::string write_macros(const std::vector<Macro>& macros, const std::vector<InferredRule>& rules) {
  std::set<std::string> families;
  for (const InferredRule& rule : rules) {
    if (const auto codes = rule.settings.find("codes"); codes != rule.settings.end())
      families.insert(std::get<std::string>(codes->second));
  }
  std::string text;
  for (const std::string& family : families) {
    std::string lines;
    std::set<std::string> names;
    for (const Macro& macro : macros) {
      const std::string dtype = dtype_named(macro.name);
      const std::string& name = dtype.empty() ? macro.name : dtype;
      if (macro.name.starts_with(family + "_") && names.insert(name).second)
        lines += fmt::format("{} = {}\n", name, macro.value);
    }
    if (!lines.empty()) text += fmt::format("\n[codes.{}]\n{}", toml_of(family), lines);
  }
  return text;
}

// Enums of element types, under the names that the generator knows, and without any end marker.
void write_codes(const CType& type, std::set<std::string>& written, std::string& text) {
  if (type.kind != CType::Kind::Int) {
    for (const CField& member : type.members) write_codes(member.type, written, text);
    return;
  }
  if (type.members.empty() || !written.insert(type.names.front()).second) return;
  const auto is_dtype = [](const CField& code) { return !dtype_named(code.name).empty(); };
  const bool has_dtypes = std::ranges::count_if(type.members, is_dtype) > 1;
  const bool has_marker = type.members.size() > 1 &&
                          ends_with_word(type.members.back().name, "count,last,end,num,invalid");
  const bool starts_unset =
      ends_with_word(type.members.front().name, "undef,undefined,invalid,unknown");
  if (!has_dtypes && !has_marker && !starts_unset) return;
  std::vector<CField> codes(type.members.begin(), type.members.end() - (has_marker ? 1 : 0));
  // The first is the one that is passed most.
  if (starts_unset) std::ranges::rotate(codes, codes.begin() + 1);
  text += fmt::format("\n[codes.{:?}]\n", type.names.front());
  std::set<std::string> names;
  for (const CField& code : codes) {
    const bool is_renamed =
        has_dtypes && is_dtype(code) && names.insert(dtype_named(code.name)).second;
    text += is_renamed
                ? fmt::format("{} = {} # {}\n", dtype_named(code.name), code.value, code.name)
                : fmt::format("{} = {}\n", code.name, code.value);
  }
}

}  // namespace

std::string write_profile(const Survey& survey, const std::vector<InferredRule>& rules,
                          std::string_view base) {
  std::string text = fmt::format(
      "# Inferred by bindsan. Correct what is wrong, and pass this file with --profile.\n"
      "# A rule with `unsure` is a cautious guess: state the truth there, and more can be "
      "checked.\n"
      "version = 1\nextends = \"{}\"\n",
      base);
  if (!survey.setup.empty())
    text += fmt::format("# Called once, before anything else.\nsetup = {}\n", survey.setup);
  if (!survey.imports.empty())
    text += fmt::format("# The real host defines these.\nimports = {}\n", survey.imports);
  text += "\nrules = [\n" + write_error_rule(survey.errors) + write_rules(rules) + "]\n" +
          write_errors(survey.errors) + write_table(survey.table);
  for (const Survey::Handle& handle : survey.handles) text += write_handle(handle);
  std::set<std::string> written;
  for (const Declaration* function : survey.functions)
    write_codes(function->signature, written, text);
  return text + write_macros(survey.macros, rules);
}

}  // namespace bindsan
