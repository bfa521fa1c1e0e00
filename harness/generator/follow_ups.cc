#include "harness/generator/follow_ups.h"
#include "harness/support/hash.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <span>

namespace bindsan {
namespace {

// One read is enough for a tensor. For anything else, it is not known which function looks inside.
std::vector<int> users_to_try(const Generator& generator, Random& random, int handle) {
  constexpr size_t kMostUsers = 12;
  if (const int read = generator.api().handles[handle].read; read != kNone) return {read};
  const std::vector<int>& users = generator.catalogue().handles[handle].users;
  std::vector<int> chosen;
  for (size_t i = 0, start = random.next() % 1024; i < std::min(users.size(), kMostUsers); ++i) {
    chosen.push_back(users[(start + i) % users.size()]);
  }
  return chosen;
}

// Of the last call: its first result, or if it has worked in place, its first argument.
int outcome_of(const Draft& draft, const Api& api) {
  const List<int> variables = variables_of(api, draft.calls().back());
  return variables.empty() ? kNone : variables.front();
}

bool add_backward_pass(Generator& generator, Draft& draft, int variable) {
  const Api& api = generator.api();
  if (!draft.scope().is_live(variable)) return false;
  const std::vector<int>& steps = api.handles[draft.scope().variables()[variable].handle].backward;
  for (const int step : steps) {
    const Wishes wishes{.theme = Theme{.dtype = find_dtype("float32"), .is_exact = true},
                        .subject = variable};
    if (!api.functions[step].is_callable() || !generator.add_call(draft, step, wishes))
      return false;
    variable = outcome_of(draft, api);
  }
  return !steps.empty();
}

}  // namespace

std::vector<Program> with_relatives_released(Generator& generator, Random& random,
                                             const Program& program) {
  constexpr size_t kMostRelatives = 4;
  Draft start(generator.api(), variable_count(program));
  for (const Call& call : program.calls) start.add(call);
  std::set<int> relatives;
  for (const int variable : variables_of(generator.api(), program.calls.back())) {
    if (start.scope().is_live(variable) && relatives.size() < kMostRelatives)
      relatives.insert(variable);
  }

  std::vector<Program> programs;
  for (const int victim : relatives) {
    Draft released = start;
    if (!generator.add_release(released, victim, /*on_finalizer=*/false)) continue;
    for (const int survivor : relatives) {
      if (!released.scope().is_live(survivor)) continue;
      for (const int user :
           users_to_try(generator, random, released.scope().variables()[survivor].handle)) {
        Draft used = released;
        if (generator.add_use(used, survivor, user)) programs.push_back(used.finish());
      }
    }
  }
  return programs;
}

std::optional<Program> with_backward_pass(Generator& generator, const Program& program) {
  const Api& api = generator.api();
  Draft draft(api, variable_count(program));
  for (Call call : program.calls) {
    const Dtype* dtype = draft.likeness_of(call).dtype;
    walk_arguments(api, call, [&](const Type& type, Value& value) {
      if (type.kind != Kind::Bool || type.role != Role::Gradient || value.is_null()) return;
      value.integer = dtype != nullptr && dtype->encoding >= Dtype::Encoding::Float ? 1 : 0;
    });
    if (!draft.add(std::move(call))) return std::nullopt;
  }
  if (draft.calls().empty()) return std::nullopt;
  if (add_backward_pass(generator, draft, outcome_of(draft, api))) return draft.finish();

  // Something that gives no tensor, such as an optimizer's step, may use gradients.
  Call again = draft.calls().back();
  const auto is_differentiated = [&](int variable) {
    return add_backward_pass(generator, draft, variable);
  };
  if (std::ranges::none_of(draft.live_variables(), is_differentiated)) return std::nullopt;
  draft.name_results(again);
  return draft.add(std::move(again)) ? std::optional(draft.finish()) : std::nullopt;
}

std::string missing_word(const Api& api, const Program& program, std::string_view message) {
  List<std::string_view> words = quoted_in(message);
  for (const Call& call : program.calls) {
    walk_arguments(api, call, [&](const Type& /*type*/, const Value& value) {
      std::erase(words, value.text);
    });
  }
  return words.empty() ? "" : std::string(words.front());
}

std::vector<Program> with_setter_first(Generator& generator, const Program& program,
                                       const std::string& word) {
  constexpr size_t kMostSetters = 48;
  const Api& api = generator.api();
  const Call& failed = program.calls.back();
  const auto subject = std::ranges::find(failed.args, Value::Tag::Variable, &Value::tag);
  if (subject == failed.args.end()) return {};
  Draft start(api, variable_count(program));
  for (const Call& call : std::span(program.calls).first(program.calls.size() - 1)) start.add(call);
  if (!start.scope().is_live(subject->variable())) return {};

  std::vector<Program> programs;
  const Catalogue::ForHandle& lists =
      generator.catalogue().handles[start.scope().variables()[subject->variable()].handle];
  for (const int setter : lists.setters | std::views::take(kMostSetters)) {
    const std::vector<Param>& params = api.functions[setter].params;
    const auto name = std::ranges::find_if(params, [](const Param& param) {
      return param.source == Source::Program && param.type.kind == Kind::String &&
             param.type.values.empty();
    });
    if (name != params.end() ? word.empty() : std::ranges::count(lists.feeders, setter) == 0)
      continue;
    Draft draft = start;
    if (!generator.add_call(draft, setter, {.subject = subject->variable()}) || !draft.add(failed))
      continue;
    Program& repaired = programs.emplace_back(draft.finish());
    if (name != params.end())
      repaired.calls[repaired.calls.size() - 2].args[name - params.begin()] = Value::of_text(word);
  }
  return programs;
}

uint64_t setting_made_by(const Api& api, const Call& call) {
  constexpr int64_t kMany = 16;
  const Function& function = api.functions[call.function];
  uint64_t name = 0;
  bool is_large = false;
  for (size_t i = 0; i < call.args.size() && function.single_results.empty(); ++i) {
    const Type& type = function.params[i].type;
    const Value& value = call.args[i];
    is_large = is_large || (type.role == Role::ElementCount && value.integer > kMany);
    if (type.kind == Kind::String &&
        std::ranges::count(type.hints, Literal(std::string(value.text))) > 0)
      name = hash_text(value.text);
  }
  return name == 0 ? 0 : hash_pair(hash_pair(call.function, name), is_large ? 1 : 0);
}

std::vector<Program> with_each_run(Generator& generator, const Program& program) {
  constexpr size_t kMostRunners = 24;
  Draft start(generator.api(), variable_count(program));
  for (const Call& call : program.calls) start.add(call);
  std::vector<Program> programs;
  for (const int runner : generator.catalogue().runners | std::views::take(kMostRunners)) {
    Draft draft = start;
    if (generator.add_call(draft, runner)) programs.push_back(draft.finish());
  }
  return programs;
}

std::vector<Program> with_extreme_integers(const Api& api, const Program& program) {
  constexpr size_t kMostPrograms = 40;
  std::vector<Program> programs;
  Program changed = program;
  walk_arguments(api, changed.calls.back(), [&](const Type& type, Value& value) {
    if (type.kind != Kind::Int || value.is_null() || !type.values.empty() ||
        type.role == Role::Axis)
      return;
    const int64_t ordinary = value.integer;
    for (const int64_t extreme :
         {int64_t{0}, int64_t{-1}, int64_t{1} << 31, int64_t{1} << 62, type.max}) {
      value.integer = extreme;
      if (extreme != ordinary && extreme >= type.min && extreme <= type.max &&
          programs.size() < kMostPrograms)
        programs.push_back(changed);
    }
    value.integer = ordinary;
  });
  return programs;
}

std::vector<Program> with_allocations_failing(const Program& program, uint32_t allocations) {
  constexpr uint32_t kAtEachEnd = 4;
  std::vector<Program> programs;
  for (uint32_t failing = 1; failing <= allocations; ++failing) {
    if (failing == kAtEachEnd + 1) failing = std::max(failing, allocations - kAtEachEnd + 1);
    programs.emplace_back(program).calls.back().failing_allocation = failing;
  }
  return programs;
}

}  // namespace bindsan
