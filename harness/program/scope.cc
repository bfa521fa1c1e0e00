#include "harness/program/scope.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/program/file_value.h"

namespace bindsan {
namespace {

using Tag = Value::Tag;

bool is_allowed(const Type& type, const Value& value) {
  return type.values.empty() || std::ranges::any_of(type.values, [&](const Literal& literal) {
           return Value::of_literal(literal) == value;
         });
}

Tag tag_for(Kind kind) {
  switch (kind) {
    case Kind::Float:
      return Tag::Float;
    case Kind::String:
      return Tag::Text;
    case Kind::Handle:
      return Tag::Variable;
    case Kind::Array:
    case Kind::Struct:
    case Kind::Callback:
      return Tag::List;
    default:
      return Tag::Int;
  }
}

bool shares_count(const std::vector<Param>& params, size_t array) {
  const int count = counted_array(params[array])->length.param;
  return std::ranges::count_if(params, [&](const Param& param) {
           const Type* other = counted_array(param);
           return other != nullptr && other->length.param == count;
         }) > 1;
}

std::string check_shared_counts(const std::vector<Param>& params, const List<Value>& values) {
  for (size_t i = 0; i < values.size(); ++i) {
    const Type* array = counted_array(params[i]);
    if (array == nullptr || values[i].is_null()) continue;
    if (values[i].tag == Tag::File && shares_count(params, i))
      return fmt::format("'{}' shares its length, so it cannot be a file", params[i].name);
    if (std::ssize(values[i].items) > params[array->length.param].type.max) {
      return fmt::format("'{}' is longer than its count can say", params[i].name);
    }
    for (size_t j = 0; j < i; ++j) {
      const Type* other = counted_array(params[j]);
      if (other != nullptr && other->length.param == array->length.param && !values[j].is_null() &&
          values[j].items.size() != values[i].items.size()) {
        return fmt::format("'{}' and '{}' must be equally long", params[j].name, params[i].name);
      }
    }
  }
  return "";
}

}  // namespace

bool Scope::is_defined(int variable) const {
  return variable >= 0 && variable < std::ssize(variables_) && variables_[variable].handle != kNone;
}

bool Scope::has_owned_dependent(int variable) const {
  for (int i = 0; i < std::ssize(variables_); ++i) {
    const Variable& other = variables_[i];
    if (other.is_live && other.parent == variable && (other.is_owned || has_owned_dependent(i))) {
      return true;
    }
  }
  return false;
}

bool Scope::fits(int variable, const Type& type) const {
  const Variable& v = variables_[variable];
  return v.is_live && api_->is_a(v.handle, type.handle) &&
         (type.variant == kNone || type.variant == v.variant) &&
         (type.ownership == Ownership::Borrowed || (v.is_owned && !has_owned_dependent(variable)));
}

std::string Scope::check_handle(const Type& type, const Value& value, bool misuse) const {
  if (!is_defined(value.variable())) return "the variable is not defined";
  if (misuse || fits(value.variable(), type)) return "";
  const Variable& variable = variables_[value.variable()];
  if (!variable.is_live)
    return "the handle has been released (write 'misuse' first if that is meant)";
  if (!api_->is_a(variable.handle, type.handle) ||
      (type.variant != kNone && type.variant != variable.variant)) {
    return "the handle is no " + api_->handle_name(type);
  }
  return variable.is_owned ? "a handle that depends on this one is still alive"
                           : "the handle is borrowed, so it cannot be given up";
}

std::string Scope::check_list(const Type& type, const Value& value, bool misuse) const {
  if (type.kind == Kind::Struct) return check_record(type.members, value.items, misuse);
  if (type.kind == Kind::Callback) {
    Type returned = type.members.back().type;
    if (value.items.empty()) {
      return callback_needs_handle(type) ? "the callback needs a handle to return" : "";
    }
    if (value.items.size() > 1 || returned.kind != Kind::Handle)
      return "the callback returns no handle";
    returned.ownership = Ownership::Borrowed;  // What it returns is a copy.
    return check_value(returned, value.items.front(), false);
  }
  if (const auto length = type.length.constant(); length && *length != std::ssize(value.items)) {
    return fmt::format("the array must have {} elements", *length);
  }
  if (type.length.from == Length::From::Expression && !type.length.constant() &&
      value.items.empty()) {
    return "the array needs at least one element to repeat";
  }
  for (const Value& item : value.items) {
    if (std::string problem = check_value(type.element(), item, misuse); !problem.empty()) {
      return problem;
    }
  }
  return "";
}

std::string Scope::check_value(const Type& type, const Value& value, bool misuse) const {
  if (value.is_null() && (type.nullable || (misuse && type.kind == Kind::Handle))) return "";
  if (type.kind == Kind::Pointer) return check_value(type.element(), value, misuse);
  if (value.is_null()) return "it cannot be null";
  if (value.tag == Tag::File) return takes_file(type) ? "" : "it cannot be a file of the user's";
  if (value.tag != tag_for(type.kind)) return "the value has the wrong type";
  if (value.tag == Tag::List) return check_list(type, value, misuse);
  if (value.tag == Tag::Variable) return check_handle(type, value, misuse);
  if (value.tag == Tag::Int && (value.integer < type.min || value.integer > type.max)) {
    return fmt::format("the value is not between {} and {}", type.min, type.max);
  }
  if (value.text.find('\0') != std::string::npos) return "a string cannot hold a zero byte";
  return is_allowed(type, value) ? "" : "the profile does not allow that value";
}

std::string Scope::check_record(const std::vector<Param>& params, const List<Value>& values,
                                bool misuse) const {
  const bool is_older = values.size() < params.size() && params[values.size()].starts_version;
  if (values.size() != params.size() && !is_older) return "wrong number of values";
  for (size_t i = 0; i < values.size(); ++i) {
    if (params[i].source != Source::Program) continue;
    if (const std::string problem = check_value(params[i].type, values[i], misuse);
        !problem.empty()) {
      return fmt::format("'{}': {}", params[i].name, problem);
    }
  }
  return check_shared_counts(params, values);
}

std::string Scope::check_consumption(const Call& call) const {
  bool is_reused = false;
  walk_arguments(*api_, call, [&](const Type& type, const Value& consumed) {
    if (consumed.tag != Tag::Variable || type.ownership != Ownership::Owned) return;
    walk_arguments(*api_, call, [&](const Type& /*type*/, const Value& other) {
      is_reused = is_reused || (&other != &consumed && other == consumed);
    });
  });
  return is_reused ? "a handle that the call consumes is passed twice" : "";
}

std::string Scope::check_arenas(const Call& call) const {
  if (std::ranges::none_of(api_->handles, &HandleType::is_arena)) return "";
  List<int> met(api_->handles.size(), kNone);  // For each type, the arena that the call is in.
  bool is_mixed = false;
  walk_arguments(*api_, call, [&](const Type& /*type*/, const Value& value) {
    if (value.tag != Tag::Variable) return;
    for (int home = variables_[value.variable()].parent; home != kNone;
         home = variables_[home].parent) {
      const int type = variables_[home].handle;
      if (!api_->handles[type].is_arena) continue;
      is_mixed = is_mixed || (met[type] != kNone && met[type] != home);
      met[type] = home;
      break;
    }
  });
  walk_arguments(*api_, call, [&](const Type& /*type*/, const Value& value) {
    const int arena = value.tag == Tag::Variable ? met[variables_[value.variable()].handle] : kNone;
    is_mixed = is_mixed || (arena != kNone && arena != value.variable());
  });
  return is_mixed ? "the handles live in different arenas" : "";
}

std::string Scope::check_results(const Call& call) const {
  const Function& function = api_->functions[call.function];
  if (call.misuse && !call.results.empty()) return "a misuse has no results";
  for (size_t i = 0; i < call.results.size(); ++i) {
    const int result = call.results[i];
    if (function.handle_result(i) == nullptr) {
      return fmt::format("it gives {} handle(s)", function.single_results.size());
    }
    if (result != kNone && (is_defined(result) || std::ranges::count(call.results, result) > 1)) {
      return "a variable is defined twice";
    }
  }
  return "";
}

std::string Scope::check(const Call& call) const {
  const Function& function = api_->functions[call.function];
  if (!function.is_callable()) return "it is skipped: " + function.skip_reason;
  if (call.on_finalizer && api_->front_end != FrontEnd::Assembly &&
      (function.releases == kNone || api_->handles[function.releases].is_thread_bound)) {
    return "it cannot run on the finalizer thread";
  }
  std::string problem = check_record(function.params, call.args, call.misuse);
  if (problem.empty() && !call.misuse) problem = check_consumption(call);
  if (problem.empty() && !call.misuse) problem = check_arenas(call);
  return problem.empty() ? check_results(call) : problem;
}

void Scope::end(int variable) {
  variables_[variable].is_live = false;
  for (int i = 0; i < std::ssize(variables_); ++i) {
    if (variables_[i].is_live && variables_[i].parent == variable) end(i);
  }
}

void Scope::apply(const Call& call) {
  if (call.misuse) return;
  const Function& function = api_->functions[call.function];
  for (size_t i = 0; i < call.results.size(); ++i) {
    const int number = call.results[i];
    if (number == kNone) continue;
    const HandleResult& result = *function.handle_result(i);
    const bool has_parent = result.parent >= 0 && call.args[result.parent].tag == Tag::Variable;
    int parent = has_parent ? call.args[result.parent].variable() : kNone;
    // What a builder becomes belongs where the builder did.
    if (has_parent && function.params[result.parent].type.ownership == Ownership::Owned)
      parent = variables_[parent].parent;
    if (number >= std::ssize(variables_)) variables_.resize(number + 1);
    variables_[number] = {.handle = result.handle,
                          .variant = result.variant,
                          .is_owned = result.ownership == Ownership::Owned,
                          .is_live = true,
                          .parent = parent};
  }
  for (size_t i = 0; i < function.params.size(); ++i) {
    const Param& param = function.params[i];
    if (param.source != Source::Program || param.type.kind == Kind::Callback) continue;
    walk(param.type, call.args[i], [&](const Type& type, const Value& value) {
      if (value.tag == Tag::Variable && type.ownership == Ownership::Owned) end(value.variable());
    });
  }
}

std::string validate(const Api& api, const Program& program) {
  Scope scope(api);
  for (const Call& call : program.calls) {
    if (const std::string problem = scope.check(call); !problem.empty()) {
      return api.functions[call.function].name + ": " + problem;
    }
    scope.apply(call);
  }
  return "";
}

std::string draw_handle_lives(const Api& api, const Program& program) {
  Scope scope(api);
  std::string drawing;
  for (const Call& call : program.calls) {
    const Scope before = scope;
    scope.apply(call);
    const List<int> mentioned = variables_of(api, call);
    for (int variable = 0; variable < variable_count(program); ++variable) {
      char mark = scope.is_live(variable) ? '|' : ' ';
      if (std::ranges::count(mentioned, variable) > 0) mark = 'o';
      if (before.is_live(variable) != scope.is_live(variable))
        mark = scope.is_live(variable) ? '+' : 'x';
      drawing += mark;
    }
    drawing += '\n';
  }
  return drawing;
}

void repair(const Api& api, Program& program) {
  Scope scope(api);
  List<Call> kept;
  for (Call& call : program.calls) {
    if (!scope.check(call).empty()) continue;
    scope.apply(call);
    kept.push_back(std::move(call));
  }
  program.calls = std::move(kept);
}

}  // namespace bindsan
