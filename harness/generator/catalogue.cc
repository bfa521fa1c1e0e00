#include "harness/generator/catalogue.h"

#include <algorithm>

#include "harness/support/text.h"

namespace bindsan {
namespace {

void add_once(std::vector<int>& list, int function) {
  if (list.empty() || list.back() != function) list.push_back(function);
}

std::vector<const Type*> handle_inputs(const Function& function) {
  std::vector<const Type*> inputs;
  for_each_handle_input(function, [&](const Type& type) { inputs.push_back(&type); });
  return inputs;
}

bool is_mover(const Api& api, const Function& function) {
  int handles = 0;
  int devices = 0;
  for (const Param& param : function.params) {
    const Type& type = param.type;
    if (param.source != Source::Program || type.kind == Kind::Bool) continue;
    const bool is_device = type.kind == Kind::Code && api.code_sets[type.codes].cuda != kNone;
    if (type.kind != Kind::Handle && !(is_device && type.values.empty())) return false;
    ++(is_device ? devices : handles);
  }
  return handles == 1 && devices == 1;
}

}  // namespace

Catalogue::Catalogue(const Api& api)
    : handles(api.handles.size()), runs_object(api.functions.size()) {
  for (int index = 0; index < std::ssize(api.functions); ++index) {
    const Function& function = api.functions[index];
    if (!function.is_callable() || function.releases != kNone) continue;
    if (function.is_aimed) callable.push_back(index);
    bool needs_handle = false;
    for_each_handle_input(function, [&](const Type& type) {
      add_once(handles[type.handle].users, index);

      needs_handle = needs_handle || !type.nullable;
    });
    const std::vector<const Type*> inputs = handle_inputs(function);
    const std::string name = lower_case(function.name);
    runs_object[index] =
        std::ranges::any_of(
            inputs, [&](const Type* type) { return !api.handles[type->handle].is_tensor; }) &&
        mentions_any(name, {"run", "execute", "compute", "predict", "update", "finish"});
    if (runs_object[index] && function.is_aimed) runners.push_back(index);
    if (!inputs.empty() && inputs.front()->ownership == Ownership::Borrowed &&
        function.handle_results().empty() &&
        !mentions_any(name, {"get", "print", "dump", "save"})) {
      handles[inputs.front()->handle].setters.push_back(index);
      if (inputs.size() > 1) handles[inputs.front()->handle].feeders.push_back(index);
    }
    for (const HandleResult& result : function.handle_results()) {
      ForHandle& lists = handles[result.handle];
      if (function.makes == Makes::Undefined) {
        add_once(lists.undefined_makers, index);
        continue;
      }
      add_once(lists.makers, index);
      if (!needs_handle) add_once(lists.simple_makers, index);
      if (function.makes == Makes::Tensor) add_once(lists.tensor_makers, index);
      if (function.makes == Makes::Conversion) add_once(lists.converters, index);
      if (is_mover(api, function)) add_once(lists.movers, index);
      if (function.makes == Makes::View) add_once(lists.view_makers, index);
    }
  }
}

}  // namespace bindsan
