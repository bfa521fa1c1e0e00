#include "harness/api/assembly_rules.h"

#include <algorithm>
#include <utility>

#include "harness/api/conventions.h"
#include "harness/api/place.h"

namespace bindsan {
namespace {

// As a C header would spell it, which is what the rules for tensor libraries select by.
std::string spelling_in_c(const Type& type) {
  if (type.kind == Kind::Array) return spelling_in_c(type.element()) + " *";
  if (type.kind == Kind::String) return "char *";
  return type.kind == Kind::Int ? "int64_t" : type.c_type;
}

bool holds_bytes(const Type& type) {
  return type.kind == Kind::Array && type.element().c_type == "byte";
}

void describe_code(Type& type, const Place& place, const Api& api) {
  for (auto [key, indices] : {std::pair("values", &type.values), {"hints", &type.hints}}) {
    for (const Literal& name : place.literals<std::string>(key)) {
      const int index = index_by_name(api.code_sets[type.codes].codes, std::get<std::string>(name));
      if (index != kNone) indices->emplace_back(int64_t{index});
    }
  }
}

void describe_integer(Type& type, const Place& place) {
  const Settings& settings = place.settings;
  if (settings.find("min") != nullptr) type.min = std::max(type.min, settings.integer("min"));
  if (settings.find("max") != nullptr) type.max = std::min(type.max, settings.integer("max"));
  type.values = place.literals<int64_t>("values");
  type.hints = place.literals<int64_t>("hints");
  std::erase_if(type.hints, [&](const Literal& hint) {
    return std::get<int64_t>(hint) < type.min || std::get<int64_t>(hint) > type.max;
  });
}

template <typename T>
void describe_literals(Type& type, const Place& place) {
  type.values = place.literals<T>("values");
  type.hints = place.literals<T>("hints");
}

void describe_value(Type& type, const Place& place, const Api& api) {
  const std::string as = place.settings.text("as");
  type.role = place.role();
  if (type.kind == Kind::String && as == "file") return place.describe_file(type, Kind::File, api);
  if (type.kind == Kind::FileContent || (holds_bytes(type) && as == "content")) {
    type.members.clear();
    return place.describe_file(type, Kind::FileContent, api);
  }
  if (type.kind == Kind::Code) describe_code(type, place, api);
  if (type.kind == Kind::Int) describe_integer(type, place);
  if (type.kind == Kind::Float) describe_literals<double>(type, place);
  if (type.kind == Kind::String) describe_literals<std::string>(type, place);
  if (type.kind == Kind::Array && place.settings.find("length") != nullptr)
    type.usual_length = static_cast<uint32_t>(place.settings.integer("length"));
  if (type.kind == Kind::Callback) return;
  for (Param& member : type.members) describe_value(member.type, place, api);
}

// Of all its overloads, only one that takes a shape can make a given tensor.
Makes makes_of(const Function& function, const std::string& word) {
  const bool takes_shape = std::ranges::any_of(function.params, [](const Param& param) {
    return param.type.kind == Kind::Array && param.type.role == Role::Shape;
  });
  if (word == "tensor" && takes_shape) return Makes::Tensor;
  if (word == "view") return Makes::View;
  if (word == "undefined") return Makes::Undefined;
  return word == "conversion" ? Makes::Conversion : Makes::Nothing;
}

}  // namespace

void AssemblyRules::select_rules(const std::string& family) {
  if (std::exchange(family_, family) == family) return;
  of_function_ = function_settings(family, profile_);
  of_params_.clear();
  for (const Rule& rule : profile_.rules) {
    if (rule.selects_params() && rule.next.empty() && rule.annotation.empty() &&
        (rule.function.empty() || rule.function.matches(family)))
      of_params_.push_back(&rule);
  }
}

const Settings& AssemblyRules::settings_for(const Param& param) {
  const auto [entry, is_new] = known_[of_params_].try_emplace(param.name + " " + param.type.c_type);
  if (!is_new) return entry->second;
  const std::string spelling = spelling_in_c(param.type);
  for (const Rule* rule : of_params_) {
    if ((!rule->param.empty() && !rule->param.matches(param.name)) ||
        (!rule->type.empty() && !rule->type.matches(spelling)))
      continue;
    if (!rule->function.empty()) entry->second.merge(rule->settings);
    for (const char* key : {"role", "hints", "as"}) {
      if (const Setting* setting = rule->settings.find(key)) entry->second.set(key, *setting);
    }
  }
  return entry->second;
}

void AssemblyRules::apply(const Api& api, Function& function) {
  select_rules(function.managed.family);
  if (function.skip_reason.empty()) function.skip_reason = of_function_.text("skip");
  function.spatial_rank =
      static_cast<int>(std::clamp<int64_t>(of_function_.integer("spatial"), 0, 3));
  function.leaves_memory_unset = of_function_.find("uninitialised") != nullptr
                                     ? of_function_.flag("uninitialised")
                                     : names_unset_memory(family_);
  const std::vector<CField> no_siblings;
  for (Param& param : function.params) {
    if (param.source == Source::Program)
      describe_value(param.type, {.siblings = no_siblings, .settings = settings_for(param)}, api);
  }
  function.makes = makes_of(function, of_function_.text("makes"));
}

}  // namespace bindsan
