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

bool is_required(const Type* input) { return !input->nullable || input->is_seldom_null; }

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

bool is_runner(const Api& api, const Function& function, const std::vector<const Type*>& inputs) {
  const auto is_object = [&](const Type* type) { return !api.handles[type->handle].is_tensor; };
  return std::ranges::any_of(inputs, is_object) &&
         mentions_any(lower_case(function.name),
                      {"run", "execute", "compute", "predict", "update", "finish"});
}

bool is_setter(const Function& function, const std::vector<const Type*>& inputs) {
  return !inputs.empty() && inputs.front()->ownership == Ownership::Borrowed &&
         function.handle_results().empty() &&
         !mentions_any(lower_case(function.name), {"get", "print", "dump", "save"});
}

void add_maker(Catalogue::ForHandle& lists, const Api& api, int index, bool needs_handle) {
  const Function& function = api.functions[index];
  if (function.makes == Makes::Undefined) return add_once(lists.undefined_makers, index);
  add_once(lists.makers, index);
  if (!needs_handle) add_once(lists.simple_makers, index);
  if (function.makes == Makes::Tensor) add_once(lists.tensor_makers, index);
  if (function.makes == Makes::Conversion) add_once(lists.converters, index);
  if (is_mover(api, function)) add_once(lists.movers, index);
  if (function.makes == Makes::View) add_once(lists.view_makers, index);
}

// A builtin makes any tensor, so an operator that is not aimed at is needed for nothing else.
void add_as_maker_of_objects(std::vector<Catalogue::ForHandle>& handles, const Api& api,
                             int index) {
  for (const HandleResult& result : api.functions[index].single_results) {
    if (!api.handles[result.handle].is_tensor) add_once(handles[result.handle].makers, index);
  }
}

// For each handle type, itself and those that can be passed as it.
std::vector<std::vector<int>> heirs_in(const Api& api) {
  std::vector<std::vector<int>> heirs(api.handles.size());
  for (int handle = 0; handle < std::ssize(api.handles); ++handle) {
    heirs[handle].push_back(handle);
    for (const int base : api.handles[handle].bases) {
      // What takes any object at all is no use of one in particular.
      if (!api.handles[base].bases.empty()) heirs[base].push_back(handle);
    }
  }
  return heirs;
}

void add_maker_of(std::vector<Catalogue::ForHandle>& handles, int handle, const Api& api, int index,
                  bool needs_handle) {
  add_maker(handles[handle], api, index, needs_handle);
  for (const int base : api.handles[handle].bases)
    add_maker(handles[base], api, index, needs_handle);
}

}  // namespace

Catalogue::Catalogue(const Api& api)
    : handles(api.handles.size()),
      runs_object(api.functions.size()),
      is_essential(api.functions.size()) {
  const std::vector<std::vector<int>> heirs = heirs_in(api);
  for (int index = 0; index < std::ssize(api.functions); ++index) {
    const Function& function = api.functions[index];
    is_essential[index] = function.makes != Makes::Nothing || function.releases != kNone;
    if (!function.is_callable() || function.releases != kNone) continue;
    if (api.front_end == FrontEnd::Schemas && !function.is_aimed &&
        function.builtin == Builtin::None) {
      add_as_maker_of_objects(handles, api, index);
      continue;
    }
    if (function.is_aimed) callable.push_back(index);
    const std::vector<const Type*> inputs = handle_inputs(function);
    for (const Type* input : inputs) {
      for (const int heir : heirs[input->handle]) add_once(handles[heir].users, index);
    }
    runs_object[index] = is_runner(api, function, inputs);
    if (runs_object[index] && function.is_aimed) runners.push_back(index);
    if (is_setter(function, inputs)) {
      handles[inputs.front()->handle].setters.push_back(index);
      if (inputs.size() > 1) handles[inputs.front()->handle].feeders.push_back(index);
    }
    const bool needs_handle = std::ranges::any_of(inputs, is_required);
    for (const HandleResult& result : function.handle_results()) {
      add_maker_of(handles, result.handle, api, index, needs_handle);
      if (!needs_handle && !api.handles[result.handle].is_tensor) is_essential[index] = true;
    }
  }
}

}  // namespace bindsan
