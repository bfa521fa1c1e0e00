#include "harness/generator/managed_follow_ups.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace bindsan {
namespace {

constexpr size_t kMostArguments = 4;

Draft draft_of(const Api& api, const Program& program, size_t calls) {
  Draft draft(api, variable_count(program));
  for (const Call& call : std::span(program.calls).first(calls)) draft.add(call);
  return draft;
}

void add_lifetimes(Generator& generator, const Program& program, std::vector<Program>& programs) {
  const Api& api = generator.api();
  const Call& last = program.calls.back();
  std::set<int> given;
  walk_arguments(api, last, [&](const Type& /*type*/, const Value& value) {
    if (value.tag == Value::Tag::Variable && given.size() < kMostArguments)
      given.insert(value.variable());
  });
  for (const int victim : given) {
    Draft before = draft_of(api, program, program.calls.size() - 1);
    if (generator.add_release(before, victim, /*on_finalizer=*/false) && before.add(last))
      programs.push_back(before.finish());
    if (last.results.empty()) continue;
    // What the call gives may depend on it.
    for (const bool drops : {false, true}) {
      Draft after = draft_of(api, program, program.calls.size());
      const int result = last.results.front();
      if (!after.scope().is_live(result) || !generator.add_release(after, victim, drops)) continue;
      const HandleType& type = api.handles[after.scope().variables()[result].handle];
      // That one tensor outlives another is the runtime's affair.
      if (type.is_tensor &&
          (drops || api.handles[after.scope().variables()[victim].handle].is_tensor))
        continue;
      if (type.read != kNone ? after.add(call_on(api, type.read, result))
                             : generator.add_use(after, result))
        programs.push_back(after.finish());
    }
  }
}

// A new object may rest on something that only the collector keeps, such as a delegate.
void add_uses_after_collection(Generator& generator, const Program& collecting,
                               std::vector<Program>& programs) {
  constexpr size_t kMostUsers = 3;
  const Api& api = generator.api();
  const Call& last = collecting.calls.back();
  const Draft start = draft_of(api, collecting, collecting.calls.size());
  if (last.results.empty() || !start.scope().is_live(last.results.front())) return;
  const int handle = start.scope().variables()[last.results.front()].handle;
  const auto runs_on_tensor = [&](int user) {
    const std::vector<Param>& params = api.functions[user].params;
    return params.size() == 2 && params.back().type.kind == Kind::Handle &&
           api.handles[params.back().type.handle].is_tensor && !api.handles[handle].is_tensor;
  };
  for (const int user : generator.catalogue().handles[handle].users |
                            std::views::filter(runs_on_tensor) | std::views::take(kMostUsers)) {
    Draft draft = start;
    if (generator.add_use(draft, last.results.front(), user)) programs.push_back(draft.finish());
  }
}

void add_values(const Api& api, const Program& program, std::vector<Program>& programs) {
  Program changed = program;
  const std::vector<Param>& params = api.functions[program.calls.back().function].params;
  for (size_t i = 0; i < params.size(); ++i) {
    const Type& type = params[i].type;
    Value& value = changed.calls.back().args[i];
    const Value ordinary = value;
    const auto add = [&](Value other) {
      value = std::move(other);
      if (value != ordinary && validate(api, changed).empty()) programs.push_back(changed);
    };
    if (type.is_seldom_null) add({});
    if (type.kind == Kind::Array) add(Value::of_list({}));
    if (type.kind == Kind::Array && ordinary.items.size() > 1)
      add(Value::of_list({ordinary.items.front()}));
    if (type.kind == Kind::Array && type.element().kind == Kind::Int && ordinary.is_null())
      add(Value::of_list({Value::of_int(1)}));
    if (type.kind == Kind::Int && type.role != Role::Axis && !ordinary.is_null()) {
      constexpr int64_t kFar = int64_t{1} << 40;
      for (const int64_t number :
           {int64_t{0}, int64_t{-1}, std::max(type.min, -kFar), std::min(type.max, kFar)})
        add(Value::of_int(number));
    }
    value = ordinary;
  }
}

}  // namespace

std::vector<Program> with_worst_moments(Generator& generator, const Program& program) {
  Program collecting = program;
  collecting.calls.back().on_finalizer = true;
  std::vector<Program> programs;
  add_values(generator.api(), program, programs);
  add_lifetimes(generator, program, programs);
  // The last are run first, and these seldom cost the process with all that is still to be tried.
  add_uses_after_collection(generator, collecting, programs);
  programs.push_back(std::move(collecting));
  return programs;
}

}  // namespace bindsan
