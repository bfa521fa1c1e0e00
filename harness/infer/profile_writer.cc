#include "harness/infer/profile_writer.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <tuple>

namespace bindsan {
namespace {

using Place = Survey::Errors::Place;

std::string setting(std::string_view key, const std::string& value) {
  return value.empty() ? "" : fmt::format("{} = {:?}\n", key, value);
}

// A type's spelling as a pattern.
std::string literal_pattern(std::string_view spelling) {
  std::string pattern;
  for (const char c : spelling)
    pattern += c == '*' || c == '[' || c == '?' ? std::string{'[', c, ']'} : std::string{c};
  return pattern;
}

// Functions that have a rule in common share a line.
std::string write_rules(const std::vector<InferredRule>& rules) {
  std::vector<std::pair<const InferredRule*, std::vector<std::string>>> groups;
  std::map<std::tuple<std::string, std::string, std::string>, size_t> group_of;
  for (const InferredRule& rule : rules) {
    const auto [entry, is_new] =
        group_of.try_emplace({rule.param, rule.settings, rule.doubt}, groups.size());
    if (is_new) groups.emplace_back(&rule, std::vector<std::string>());
    groups[entry->second].second.push_back(rule.function);
  }
  std::string text;
  for (const auto& [rule, functions] : groups) {
    text += functions.size() == 1 ? fmt::format("  {{ function = {:?}, ", functions.front())
                                  : fmt::format("  {{ function = {}, ", functions);
    if (!rule->param.empty()) text += fmt::format("param = {:?}, ", rule->param);
    text += rule->settings +
            (rule->doubt.empty() ? "" : fmt::format(", unsure = {:?}", rule->doubt)) + " },\n";
  }
  return text;
}

std::string write_error_rule(const Survey::Errors& errors) {
  if (errors.place != Place::Result && errors.place != Place::Param) return "";
  return fmt::format("  {{ param = \"{}\", type = {:?}, as = \"error\" }},\n",
                     errors.place == Place::Result ? "return" : "*{[eE]rr,[sS]tatus}*",
                     literal_pattern(errors.type));
}

std::string write_errors(const Survey::Errors& errors) {
  if (errors.place == Place::Nowhere)
    return "\n# No error channel was found, so every call counts as a success.\n";
  const std::string settings =
      setting("poll", errors.poll) + setting("clear", errors.clear) +
      setting("message", errors.message) + setting("release", errors.release) +
      (errors.success == 0 ? "" : fmt::format("success = {}\n", errors.success));
  return settings.empty() ? "" : "\n[errors]\n" + settings;
}

std::string write_handle(const Survey::Handle& handle) {
  std::string text =
      fmt::format("\n[handles.{:?}]\n{}", handle.name, handle.is_tensor ? "tensor = true\n" : "");
  text += handle.releases.empty() ? "# No release function was found.\n"
                                  : setting("release", handle.releases.front());
  return text + setting("copy", handle.copy) + setting("read", handle.read);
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
  if (!has_dtypes && !has_marker) return;
  text += fmt::format("\n[codes.{:?}]\n", type.names.front());
  std::set<std::string> names;
  for (const CField& code :
       std::span(type.members).first(type.members.size() - (has_marker ? 1 : 0))) {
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
  text += "\nrules = [\n" + write_error_rule(survey.errors) + write_rules(rules) + "]\n" +
          write_errors(survey.errors);
  for (const Survey::Handle& handle : survey.handles) text += write_handle(handle);
  std::set<std::string> written;
  for (const Declaration* function : survey.functions)
    write_codes(function->signature, written, text);
  return text;
}

}  // namespace bindsan
