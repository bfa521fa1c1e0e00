#include "harness/infer/source/source_survey.h"

#include <algorithm>
#include <cctype>
#include <ranges>

#include "harness/support/text.h"

namespace bindsan {
namespace {

using CKind = CType::Kind;
using Enumerators = std::map<std::string, int64_t>;

// "nn::Layer<float>" gives "nn_Layer_float".
std::string identifier_for(const std::string& type) {
  std::string name;
  for (const unsigned char c : type) {
    if (std::isalnum(c) != 0) {
      name += static_cast<char>(c);
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  return name;
}

bool is_plain_void(const CType& type) {
  return type.points_to(CKind::Void) && handle_name_of(type).empty();
}

// Whether most of the codes are enumerators, by name and by value.
bool are_same_codes(const NamedCodes& set, const Enumerators& enumerators) {
  const size_t matches = std::ranges::count_if(set.codes, [&](const auto& code) {
    return std::ranges::any_of(enumerators, [&](const auto& enumerator) {
      return code.second.items.front() == Literal(enumerator.second) &&
             (code.first == dtype_named(enumerator.first) ||
              code.first == lower_case(enumerator.first));
    });
  });
  return matches * 2 > set.codes.size();
}

}  // namespace

SourceSurvey::SourceSurvey(std::vector<Declaration> declarations,
                           const Implementation& implementation)
    : implementation_(implementation), declarations_(std::move(declarations)) {
  for (const Declaration& function : declarations_) {
    if (function.is_exported && implementation.functions.contains(function.name)) {
      facts_.emplace(function.name, read_facts(function, implementation));
    }
  }
  name_void_handles();
}

const FunctionFacts* SourceSurvey::facts_of(const std::string& function) const {
  const auto found = facts_.find(function);
  return found == facts_.end() ? nullptr : &found->second;
}

bool SourceSurvey::frees(const std::string& function) const {
  const FunctionFacts* facts = facts_of(function);
  if (facts == nullptr) return false;
  const Declaration& declaration = declarations_[index_by_name(declarations_, function)];
  return facts->about(declaration.signature.members.front().name).freed != Freed::Never;
}

bool SourceSurvey::is_a(const std::string& derived, const std::string& base) const {
  const auto bases = implementation_.bases.find(derived);
  return derived == base ||
         (bases != implementation_.bases.end() && std::ranges::count(bases->second, base) > 0);
}

bool SourceSurvey::holds(const Provenance& made, const std::string& name) const {
  return std::ranges::any_of(made.classes, [&](const auto& own) { return is_a(own, name); });
}

// A class is a handle type if a function takes a void* for one and deletes it.
void SourceSurvey::name_void_handles() {
  std::set<std::string> deleted;
  for (const Declaration& function : declarations_) {
    const FunctionFacts* facts = facts_of(function.name);
    const CField& first = function.signature.members.front();
    if (facts == nullptr || !is_plain_void(first.type)) continue;
    const ArgumentFacts& argument = facts->about(first.name);
    if (argument.freed != Freed::Never && argument.downcasts.size() == 1) {
      deleted.insert(*argument.downcasts.begin());
    }
  }
  const auto name = [&](CType& type, const auto& classes) {
    if (!is_plain_void(type) || classes.empty()) return;
    const auto root = std::ranges::find_if(
        deleted, [&](const std::string& base) { return is_a(*classes.begin(), base); });
    if (root == deleted.end()) return;
    type.names = {identifier_for(*root)};
    void_handles_.insert(type.names.front());
  };
  for (Declaration& function : declarations_) {
    const FunctionFacts* facts = facts_of(function.name);
    if (facts == nullptr) continue;
    for (CField& field : function.signature.members) {
      const ArgumentFacts& argument = facts->about(field.name);
      if (field.name == "return") name(field.type, facts->result.classes);
      name(field.type, argument.downcasts);
      if (field.type.points_to(CKind::Pointer)) {
        name(field.type.members.front().type, argument.given.classes);
        name(field.type.members.front().type, facts->about(field.name + "[]").downcasts);
      }
    }
  }
}

void SourceSurvey::revise(Survey& survey, const Profile& base) {
  if (facts_.empty()) return;
  std::set<std::string> plain;
  for (const Survey::Handle& handle : survey.handles) {
    if (is_plain_data(survey, handle)) plain.insert(handle.name);
  }
  std::erase_if(survey.handles, [&](const auto& handle) { return plain.contains(handle.name); });
  for (Survey::Handle& handle : survey.handles) {
    find_releases(survey, handle);
    find_variants(survey, handle);
  }
  base_codes_ = base.code_sets;
  find_codes(survey);
  revise_error_channel(survey, *this);
}

std::vector<SourceSurvey::Occurrence> SourceSurvey::occurrences(
    const Survey& survey, const Survey::Handle& handle) const {
  std::vector<Occurrence> found;
  for (const Declaration* function : survey.functions) {
    const FunctionFacts* facts = facts_of(function->name);
    for (const CField& field : function->signature.members) {
      const bool is_direct = survey.handle_of(field.type) == &handle;
      if (!is_direct && (field.type.kind != CKind::Pointer ||
                         survey.handle_of(field.type.pointee()) != &handle)) {
        continue;
      }
      Occurrence& occurrence = found.emplace_back(Occurrence{.type = &field.type});
      if (facts == nullptr) continue;
      if (field.name == "return") {
        occurrence.made = &facts->result;
      } else if (is_direct) {
        occurrence.taken = &facts->about(field.name);
      } else {
        occurrence.made = &facts->about(field.name).given;
      }
    }
  }
  return found;
}

// A struct that is passed in arrays, or a typedef of void* that is only ever read as numbers.
bool SourceSurvey::is_plain_data(const Survey& survey, const Survey::Handle& handle) const {
  const std::vector<Occurrence> all = occurrences(survey, handle);
  const auto is_array = [](const Occurrence& occurrence) {
    return occurrence.taken != nullptr && occurrence.type->points_to(CKind::Record) &&
           !occurrence.type->pointee().members.empty() &&
           std::ranges::any_of(occurrence.taken->accesses, [](const Access& access) {
             return access.end && !access.end->constant();
           });
  };
  if (std::ranges::any_of(all, is_array)) return true;
  return handle.releases.empty() && std::ranges::all_of(all, [](const Occurrence& occurrence) {
           const ArgumentFacts* taken = occurrence.taken;
           return taken != nullptr && taken->is_cast_to_numbers && taken->downcasts.empty();
         });
}

void SourceSurvey::find_releases(const Survey& survey, Survey::Handle& handle) const {
  std::vector<std::string> freeing;
  std::ranges::copy_if(handle.releases, std::back_inserter(freeing),
                       [&](const std::string& name) { return frees(name); });
  for (const Declaration* function : survey.functions) {
    const std::vector<const CField*> inputs = survey.inputs_of(*function);
    const FunctionFacts* facts = facts_of(function->name);
    // With a name that says nothing, it must free on every path and give nothing back.
    if (facts != nullptr && inputs.size() == 1 && survey.handle_of(inputs[0]->type) == &handle &&
        facts->about(inputs[0]->name).freed == Freed::Always &&
        (result_of(*function).kind == CKind::Void ||
         survey.is_error(function->signature.members.back())) &&
        handle.releases.empty()) {
      freeing.push_back(function->name);
    }
  }
  // If none frees, that may be the leak to be found.
  if (!freeing.empty()) handle.releases = {freeing.front()};
}

void SourceSurvey::find_variants(const Survey& survey, Survey::Handle& handle) {
  std::set<std::string> needed;
  std::vector<const Provenance*> made;
  bool is_complete = true;
  for (const auto& [type, taken, given] : occurrences(survey, handle)) {
    is_complete = is_complete && (taken != nullptr || given != nullptr);
    if (given != nullptr && !given->classes.empty()) made.push_back(given);
    if (taken == nullptr) continue;
    std::ranges::set_difference(taken->downcasts, taken->tested_downcasts,
                                std::inserter(needed, needed.end()));
  }
  for (const Provenance* object : made) handle_by_class_.emplace(object->classes[0], handle.name);
  // What every object is tells none from another. Nor does the class of some unrelated part.
  std::erase_if(needed, [&](const std::string& name) {
    return std::ranges::all_of(made, [&](const Provenance* one) { return holds(*one, name); }) ||
           std::ranges::none_of(made, [&](const Provenance* one) {
             return holds(*one, name) || is_a(name, one->classes.front());
           });
  });
  if (needed.empty() || !is_complete) return;
  handle.variants.assign(needed.begin(), needed.end());
  handle.variant_functions.clear();
}

std::string SourceSurvey::variant_needed(const Survey::Handle& handle,
                                         const ArgumentFacts& argument) const {
  std::string deepest;
  for (const std::string& name : handle.variants) {
    if (!argument.downcasts.contains(name) || argument.tested_downcasts.contains(name)) continue;
    if (deepest.empty() || is_a(name, deepest)) {
      deepest = name;
    } else if (!is_a(deepest, name)) {
      return "";  // It tells the subclasses apart by itself.
    }
  }
  return deepest;
}

std::string SourceSurvey::variant_made(const Survey::Handle& handle, const Provenance& made) const {
  for (const std::string& own : made.classes) {
    std::string deepest;
    for (const std::string& name : handle.variants) {
      if (is_a(own, name) && (deepest.empty() || is_a(name, deepest))) deepest = name;
    }
    if (!deepest.empty()) return deepest;
  }
  return "";
}

std::string SourceSurvey::handle_of_class(const std::string& name) const {
  const auto found = handle_by_class_.find(name);
  return found == handle_by_class_.end() ? "" : found->second;
}

// The enumerators go to the profile as a family of macros would.
void SourceSurvey::find_codes(Survey& survey) {
  for (const FunctionFacts& facts : facts_ | std::views::values) {
    for (const ArgumentFacts& argument : facts.arguments | std::views::values) {
      const auto found = implementation_.enums.find(argument.enum_type);
      if (found == implementation_.enums.end() || found->second.empty() ||
          codes_by_enum_.contains(found->first)) {
        continue;
      }
      const auto known = std::ranges::find_if(
          base_codes_, [&](const auto& set) { return are_same_codes(set, found->second); });
      const bool is_known = known != base_codes_.end();
      const std::string family = is_known ? known->name : identifier_for(found->first);
      codes_by_enum_[found->first] = family;
      if (is_known) continue;
      std::multimap<int64_t, std::string> by_value;
      for (const auto& [name, value] : found->second) by_value.emplace(value, name);
      for (const auto& [value, name] : by_value) {
        if (has_word(name, "count,num,last,end,invalid") && value == by_value.rbegin()->first &&
            by_value.size() > 1) {
          continue;
        }
        survey.macros.push_back({.name = family + '_' += name, .value = value});
      }
    }
  }
}

std::string SourceSurvey::codes_of(const std::string& enum_type) const {
  const auto found = codes_by_enum_.find(enum_type);
  return found == codes_by_enum_.end() ? "" : found->second;
}

std::string SourceSurvey::codes_compared(const std::string& name,
                                         const std::set<int64_t>& numbers) const {
  const auto is_compared = [&](const auto& code) {
    const auto* value = std::get_if<int64_t>(&code.second.items.front());
    return value != nullptr && *value > 0 && numbers.contains(*value);
  };
  const auto found = std::ranges::find_if(base_codes_, [&](const NamedCodes& set) {
    return (name == set.name || name == set.name + "_type") &&
           std::ranges::any_of(set.codes, is_compared);
  });
  return found == base_codes_.end() ? "" : found->name;
}

bool SourceSurvey::takes_dtypes() const {
  return std::ranges::any_of(codes_by_enum_,
                             [&](const auto& entry) { return is_dtype_enum(entry.first); });
}

bool SourceSurvey::is_dtype_enum(const std::string& enum_type) const {
  const auto found = implementation_.enums.find(enum_type);
  return found != implementation_.enums.end() &&
         std::ranges::count_if(found->second, [](const auto& enumerator) {
           return !dtype_named(enumerator.first).empty();
         }) > 1;
}

}  // namespace bindsan
