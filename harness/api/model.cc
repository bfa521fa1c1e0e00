#include "harness/api/model.h"
#include "harness/support/text.h"

#include <algorithm>

#include "harness/api/call_plan.h"

namespace bindsan {

const Type* counted_array(const Param& param) {
  const Type& type = held_type(param);
  return is_counted(type) ? &type : nullptr;
}

int echoed_param(const Type& callback) {
  const Type& returned = callback.members.back().type;
  for (int i = 0; i + 1 < std::ssize(callback.members); ++i) {
    const Type& type = callback.members[i].type;
    if (type.kind == Kind::Handle && type.handle == returned.handle) return i;
  }
  return kNone;
}

bool callback_needs_handle(const Type& callback) {
  return callback.members.back().type.kind == Kind::Handle && echoed_param(callback) == kNone;
}

std::vector<int64_t> setup_arguments(const Function& function) {
  std::vector<int64_t> arguments;
  arguments.reserve(function.params.size());
  for (const Param& param : function.params) arguments.push_back(param.fixed.value);
  return arguments;
}

bool names_unset_memory(std::string_view name) {
  return mentions_any(lower_case(name), {"empty", "alloc", "resize", "reserve", "uninit"});
}

int Api::find_function(std::string_view name) const {
  const auto found = function_by_name.find(std::string(name));
  return found == function_by_name.end() ? kNone : found->second;
}

std::string Api::handle_name(const Type& type) const {
  const HandleType& handle = handles[type.handle];
  return type.variant == kNone ? handle.name : handle.variants[type.variant] + " " + handle.name;
}

bool Api::is_a(int handle, int wanted) const {
  return handle == wanted || std::ranges::count(handles[handle].bases, wanted) > 0;
}

bool Api::can_name_cuda() const {
  return std::ranges::any_of(code_sets, [](const CodeSet& set) { return set.cuda != kNone; });
}

size_t Api::available_functions() const {
  return std::ranges::count_if(functions, [](const Function& function) {
    return function.is_available && function.builtin == Builtin::None && !function.is_helper;
  });
}

}  // namespace bindsan
