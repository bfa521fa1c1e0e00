#include "harness/generator/draft.h"

#include <algorithm>
#include <utility>

namespace bindsan {

bool Draft::add(Call call) {
  constexpr size_t kMostCalls = 40;
  if (program_.calls.size() == kMostCalls || !scope_.check(call).empty()) return false;
  scope_.apply(call);
  if (!call.results.empty()) {
    likenesses_.resize(scope_.variables().size());
    const Theme likeness = likeness_of(call);
    for (const int result : call.results) {
      if (result != kNone) likenesses_[result] = likeness;
    }
  }
  const std::vector<Param>& params = api_.functions[call.function].params;
  for (size_t i = 0; i < params.size(); ++i) {
    if (params[i].type.role == Role::ElementCount && !params[i].type.hints.empty())
      latest_count_ = call.args[i].integer;
  }
  program_.calls.push_back(std::move(call));
  return true;
}

Theme Draft::likeness_of(const Call& call) const {
  constexpr size_t kHighestRank = 8;
  Theme likeness;
  bool has_input = false;
  walk_arguments(api_, call, [&](const Type& type, const Value& value) {
    if (value.tag == Value::Tag::Variable && !std::exchange(has_input, true)) {
      if (likeness.shape.empty()) likeness = likenesses_[value.variable()];
    } else if (type.kind == Kind::Array && type.role == Role::Shape &&
               value.items.size() <= kHighestRank) {
      likeness.shape.clear();
      for (const Value& extent : value.items) likeness.shape.push_back(extent.integer);
    } else if (type.kind == Kind::Int && type.role == Role::Extent && !has_input &&
               likeness.shape.empty()) {
      likeness.shape = {value.integer, value.integer};  // A layer, and the input that it takes.
    } else if (type.kind == Kind::Code && !value.is_null()) {
      const Dtype* dtype = api_.code_sets[type.codes].codes[value.integer].dtype;
      if (dtype != nullptr) likeness.dtype = dtype;
      if (api_.code_sets[type.codes].cuda != kNone)
        likeness.is_on_cuda = names_cuda(api_, type, value);
    }
  });
  return likeness;
}

void Draft::name_results(Call& call, size_t listed) {
  const Function& function = api_.functions[call.function];
  call.results.resize(function.single_results.size() + (function.listed_results ? listed : 0));
  for (int& result : call.results) result = next_variable_++;
}

List<int> Draft::live_variables() const {
  List<int> live;
  for (int i = 0; i < std::ssize(scope_.variables()); ++i) {
    if (scope_.variables()[i].is_live) live.push_back(i);
  }
  return live;
}

List<std::string_view> Draft::strings() const {
  List<std::string_view> all;
  for (const Call& call : program_.calls) {
    for (const Value& argument : call.args) {
      if (argument.tag == Value::Tag::Text) all.push_back(argument.text);
    }
  }
  return all;
}

List<int> Draft::variables_that_fit(const Type& type) const {
  List<int> fitting = live_variables();
  std::erase_if(fitting, [&](int variable) { return !scope_.fits(variable, type); });
  return fitting;
}

Program Draft::finish() {
  renumber(api_, program_);
  return std::move(program_);
}

}  // namespace bindsan
