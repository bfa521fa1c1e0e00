#include "harness/generator/relatives.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "harness/api/schema_model.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

std::string stem_of(const std::string& name) {
  const std::string family = family_name(name);
  std::string stem;
  for (const std::string_view word : split(family, '_')) {
    if (word != "backward" && word != "forward" && word != "copy") stem += word;
  }
  std::erase_if(stem, [](unsigned char c) { return std::isdigit(c) != 0; });
  return stem;
}

bool have_same_form(const Type& first, const Type& second) {
  return first.kind == second.kind && first.codes == second.codes &&
         first.handle == second.handle &&
         std::ranges::equal(first.members, second.members, have_same_form, &Param::type,
                            &Param::type);
}

}  // namespace

std::vector<std::vector<int>> relatives_in(const Api& api) {
  constexpr size_t kMostWithRareParam = 16;
  std::map<std::string, std::vector<int>> by_stem;
  std::map<std::string, std::vector<int>> by_param;
  for (int i = 0; i < std::ssize(api.functions); ++i) {
    const Function& function = api.functions[i];
    if (!function.is_aimed || !function.is_callable()) continue;
    by_stem[stem_of(function.name)].push_back(i);
    for (const Param& param : function.params) {
      if (param.type.kind == Kind::Handle && !param.is_mutable && &param != function.params.data())
        by_param[param.name].push_back(i);
    }
  }
  std::erase_if(by_param,
                [](const auto& entry) { return entry.second.size() > kMostWithRareParam; });
  std::vector<std::vector<int>> relatives(api.functions.size());
  for (const auto* groups : {&by_stem, &by_param}) {
    for (const auto& [name, group] : *groups) {
      for (const int function : group) {
        std::vector<int>& known = relatives[function];
        for (const int other : group) {
          if (other != function && std::ranges::count(known, other) == 0) known.push_back(other);
        }
      }
    }
  }
  return relatives;
}

void take_arguments(CallEditor& call, CallEditor& model) {
  const std::vector<Param>& params = call.function().params;
  const std::vector<Param>& known = model.function().params;
  for (int i = 0; i < std::ssize(params); ++i) {
    int same = index_by_name(known, params[i].name);
    if (same == kNone && i == 0 && !known.empty()) same = 0;  // Such as self and input.
    if (same == kNone || !have_same_form(params[i].type, known[same].type)) continue;
    Value copy = call.copy_of(model.argument(same), model);
    if (!copy.is_null() || params[i].type.nullable) call.argument(i) = std::move(copy);
  }
}

}  // namespace bindsan
