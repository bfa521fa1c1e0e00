#include "harness/generator/mutator.h"

#include <algorithm>

namespace bindsan {
namespace {

using Tag = Value::Tag;

struct Spot {
  const Type* type;
  Value* value;
};

template <typename Predicate>
List<Spot> spots_in(const Api& api, Call& call, Predicate is_wanted) {
  List<Spot> spots;
  walk_arguments(api, call, [&](const Type& type, Value& value) {
    if (is_wanted(type, value)) spots.push_back({.type = &type, .value = &value});
  });
  return spots;
}

bool is_variable(const Type& /*type*/, const Value& value) { return value.tag == Tag::Variable; }

}  // namespace

void Mutator::copy_call(Draft& draft, const Call& call) const {
  if (!generator_.catalogue().is_essential[call.function] && experience_.is_resting(call.function))
    return;
  Call copy = call;
  copy.failing_allocation = 0;
  draft.add(std::move(copy));
}

Program Mutator::mutate(const Program& program) {
  Program result = mutate_once(program);
  while (random_.percent(30)) result = mutate_once(result);
  return result.calls.empty() ? generator_.generate(generator_.choose_function()) : result;
}

Program Mutator::mutate_once(const Program& program) {
  const size_t size = program.calls.size();
  if (size == 0) return program;
  // The last call is the one that the program was kept for.
  const size_t point = random_.percent(45) ? size - 1 : random_.below(size);
  const Call& call = program.calls[point];
  Draft draft(api_, variable_count(program));
  for (size_t i = 0; i < point; ++i) copy_call(draft, program.calls[i]);

  const size_t choice = random_.below(100);
  if (choice < 50) {
    change_argument(draft, call);
  } else if (choice < 53) {
    fail_allocation(draft, call);
  } else if (choice >= 56) {  // Otherwise the call is removed.
    copy_call(draft, call);
  }
  if (choice >= 68) insert_call(draft);
  if (misuse_ && random_.percent(20)) insert_misuse(draft, call);

  for (size_t i = point + 1; i < size; ++i) copy_call(draft, program.calls[i]);
  return choice >= 56 && choice < 68 ? change_everywhere(draft.finish()) : draft.finish();
}

void Mutator::change_argument(Draft& draft, Call call) {
  const Function& function = api_.functions[call.function];
  if (function.makes == Makes::Nothing && experience_.is_resting(call.function)) return;
  call.failing_allocation = 0;
  const Call original = call;
  const List<Spot> spots = spots_in(api_, call, [](const Type&, const Value&) { return true; });
  if (!spots.empty()) {
    Theme theme = generator_.values().theme(function);
    for (const Spot& spot : spots) {
      if (!is_variable(*spot.type, *spot.value)) continue;
      if (!draft.scope().is_defined(spot.value->variable())) return;
      const Theme& likeness = draft.likeness(spot.value->variable());
      if (likeness.dtype == nullptr) continue;
      theme.shape = likeness.shape;
      if (random_.percent(50)) theme.dtype = likeness.dtype;
      break;
    }
    const Spot spot = random_.pick(spots);
    change_value(draft, *spot.type, *spot.value, std::move(theme));
  }
  if (!draft.add(std::move(call))) draft.add(original);
}

void Mutator::change_value(Draft& draft, const Type& type, Value& value, Theme theme) {
  theme.wildness = random_.pick({0, 0, 30, 100});
  if (type.kind == Kind::Bool && !value.is_null()) {
    value.integer ^= 1;
  } else if (type.kind == Kind::Int && !value.is_null() && random_.percent(40)) {
    const int step = random_.percent(50) ? 1 : -1;
    if (value.integer != (step > 0 ? type.max : type.min)) value.integer += step;
  } else if (type.kind == Kind::Array && !value.items.empty() && random_.percent(50)) {
    resize_array(type, value);
  } else if (std::optional<Value> made = generator_.make_value(draft, type, theme)) {
    value = std::move(*made);
  }
}

void Mutator::resize_array(const Type& type, Value& value) {
  const size_t longest = type.role == Role::Shape ? 6 : 12;
  const auto position = value.items.begin() + random_.between(0, std::ssize(value.items) - 1);
  if (value.items.size() >= longest || random_.percent(50)) {
    value.items.erase(position);
  } else {
    value.items.insert(position, Value(*position));
  }
}

void Mutator::insert_call(Draft& draft) {
  const List<int> live = draft.live_variables();
  if (live.empty() || random_.percent(10)) {
    generator_.add_call(draft, generator_.choose_function());
  } else if (random_.percent(25)) {
    generator_.add_release(draft, random_.pick(live), random_.percent(10));
  } else {
    generator_.add_use(draft, random_.percent(50) ? live.back() : random_.pick(live));
  }
}

// Repeats `model`, or releases a handle, with a bad handle in one place.
void Mutator::insert_misuse(Draft& draft, const Call& model) {
  const List<int> live = draft.live_variables();
  if (live.empty()) return;
  const int victim = random_.pick(live);
  const bool is_released =
      random_.percent(60) && generator_.add_release(draft, victim, random_.percent(10));
  Call call = is_released && random_.percent(50) ? draft.calls().back() : model;
  const List<Spot> spots = spots_in(api_, call, is_variable);
  if (spots.empty() || experience_.is_resting(call.function)) return;
  const Spot spot = random_.pick(spots);
  *spot.value = random_.percent(20) ? Value() : Value::of_variable(victim);
  if (!spot.value->is_null() && draft.scope().fits(victim, *spot.type)) return;
  call.misuse = true;
  call.failing_allocation = 0;
  call.results.clear();
  draft.add(std::move(call));
}

void Mutator::fail_allocation(Draft& draft, Call call) {
  // In .NET, what comes at the worst moment is a collection.
  if (api_.front_end == FrontEnd::Assembly) {
    call.on_finalizer = api_.functions[call.function].builtin == Builtin::None;
    return copy_call(draft, call);
  }
  const int64_t count = experience_.functions[call.function].allocations;
  // A host can do nothing about a release that fails.
  const bool may_fail = api_.functions[call.function].releases == kNone && !call.misuse;
  if (count == 0 || !may_fail || !experience_.allows_failing_allocations() ||
      experience_.is_resting(call.function)) {
    return copy_call(draft, call);
  }
  call.failing_allocation = random_.between(1, count);
  draft.add(std::move(call));
}

// Replaces one extent or dtype wherever it occurs, so that what agreed still does.
Program Mutator::change_everywhere(Program program) {
  const bool changes_dtype = random_.percent(50);
  List<Spot> spots;
  for (Call& call : program.calls) {
    for (const Spot& spot : spots_in(api_, call, [&](const Type& type, const Value& value) {
           if (value.is_null()) return false;
           if (!changes_dtype) {
             return type.kind == Kind::Int &&
                    (type.role == Role::Shape || type.role == Role::Extent);
           }
           return type.kind == Kind::Code &&
                  api_.code_sets[type.codes].codes[value.integer].dtype != nullptr;
         })) {
      spots.push_back(spot);
    }
  }
  if (spots.empty()) return program;
  const Spot chosen = random_.pick(spots);
  const int64_t from = chosen.value->integer;
  const int64_t to =
      changes_dtype ? random_.between(0, chosen.type->max) : random_.pick({0, 1, 2, 3, 4, 6, 8});
  for (const Spot& spot : spots) {
    if (spot.value->integer == from && spot.type->codes == chosen.type->codes)
      spot.value->integer = to;
  }
  repair(api_, program);
  renumber(api_, program);
  return program;
}

int Mutator::choose_forerunner(int function) {
  // One run leaves what the next works on, as training does for a prediction.
  const Catalogue& catalogue = generator_.catalogue();
  if (catalogue.runs_object[function] && !catalogue.runners.empty() && random_.percent(50))
    return random_.pick(catalogue.runners);
  List<int> needed;
  for_each_handle_input(api_.functions[function],
                        [&](const Type& type) { needed.push_back(type.handle); });
  if (needed.empty()) return kNone;
  const Catalogue::ForHandle& lists = catalogue.handles[random_.pick(needed)];
  const std::vector<int>& candidates = random_.percent(50) ? lists.makers : lists.users;
  return candidates.empty() ? kNone : random_.pick(candidates);
}

std::optional<Program> Mutator::extend(const Program& program, int function) {
  Draft draft(api_, variable_count(program));
  for (const Call& call : program.calls) draft.add(call);
  List<int> live = draft.live_variables();
  std::ranges::reverse(live);
  const auto is_used = [&](int variable) { return generator_.add_use(draft, variable, function); };
  return std::ranges::any_of(live, is_used) ? std::optional(draft.finish()) : std::nullopt;
}

Program Mutator::cross(const Program& first, const Program& second) {
  const int offset = variable_count(first);
  Draft draft(api_, offset + variable_count(second));
  for (const Call& call : first.calls) copy_call(draft, call);
  const size_t kept_from_first = draft.calls().size();
  for (Call call : second.calls) {
    for (int& result : call.results) result += result == kNone ? 0 : offset;
    for (const Spot& spot : spots_in(api_, call, is_variable)) {
      List<int> others = draft.variables_that_fit(*spot.type);
      std::erase_if(others, [&](int variable) { return variable >= offset; });
      const bool takes_other = !others.empty() && random_.percent(40);
      spot.value->integer = takes_other ? random_.pick({others.back(), random_.pick(others)})
                                        : spot.value->integer + offset;
    }
    copy_call(draft, call);
  }
  return draft.calls().size() == kept_from_first ? mutate(first) : draft.finish();
}

}  // namespace bindsan
