#include "harness/triage/minimizer.h"

#include <algorithm>
#include <set>

#include "harness/program/scope.h"

namespace bindsan {
namespace {

using Tag = Value::Tag;

// The most ordinary value of a type that is not a list or a handle.
Value plainest(const Type& type, const Value& value) {
  if (!type.values.empty()) return Value::of_literal(type.values.front());
  if (!type.hints.empty()) return Value::of_literal(type.hints.front());
  if (value.tag == Tag::Float) return Value::of_float(1);
  if (value.tag == Tag::Text) return Value::of_text("a");
  if (type.kind != Kind::Int || value.integer == 0) return Value::of_int(0);
  return Value::of_int(value.integer < 0 ? -1 : 1);
}

// What to try in place of `value`, best first.
List<Value> simpler_than(const Type& type, const Value& value) {
  constexpr int64_t kSmall = 4;
  List<Value> candidates;
  if (value.is_null()) return candidates;
  if (type.nullable && !type.is_seldom_null) candidates.emplace_back();
  if (value.tag == Tag::Variable) {
    for (int earlier = 0; earlier < value.variable(); ++earlier)
      candidates.push_back(Value::of_variable(earlier));
  } else if (type.kind == Kind::Array && value.items.size() > 1) {
    candidates.push_back(Value::of_list({value.items.back()}));
  } else if (value.tag != Tag::List &&
             (type.kind != Kind::Int || value.integer > kSmall || value.integer < -kSmall)) {
    candidates.push_back(plainest(type, value));
  }
  return candidates;
}

class Minimizer {
 public:
  Minimizer(const Api& api, Program program, const StillFails& still_fails, size_t attempts)
      : api_(api), best_(std::move(program)), still_fails_(still_fails), attempts_(attempts) {
    renumber(api_, best_);
  }

  Program run(int failing_call) {
    if (failing_call != kNone && failing_call < std::ssize(best_.calls)) {
      if (!attempt(slice(api_, best_, failing_call))) {
        attempt({.calls = {best_.calls.begin(), best_.calls.begin() + failing_call + 1}});
      }
    }
    make_tensors_plain();
    tame_integers();
    remove_calls();
    remove_modifiers();
    // To pass one tensor twice would hide what each argument of an operator is.
    if (api_.front_end == FrontEnd::Headers && simplify_values(/*handles=*/true)) remove_calls();
    simplify_values(/*handles=*/false);
    remove_unused_names();
    return std::move(best_);
  }

 private:
  bool attempt(Program candidate) {
    repair(api_, candidate);
    renumber(api_, candidate);
    if (attempts_ == 0 || candidate.calls.empty() || candidate == best_) return false;
    --attempts_;
    if (!still_fails_(candidate)) return false;
    best_ = std::move(candidate);
    return true;
  }

  // All at once, since the rank depends on it and a long program never gets to each value.
  void tame_integers() {
    Program candidate = best_;
    for (Call& call : candidate.calls) {
      walk_arguments(api_, call, [](const Type& type, Value& value) {
        if (is_extreme_integer(type, value)) value = plainest(type, value);
      });
    }
    attempt(std::move(candidate));
  }

  // All at once, since a program of operators gets few attempts.
  void make_tensors_plain() {
    Program candidate = best_;
    for (Call& call : candidate.calls) {
      if (api_.functions[call.function].builtin != Builtin::Tensor) continue;
      call.args[kForm] = call.args[kRequiresGradient] = Value::of_int(0);
    }
    attempt(std::move(candidate));
  }

  void remove_calls() {
    for (size_t i = best_.calls.size(); i-- > 0;) {
      // To remove the maker of a tensor that is used would remove the call that crashes.
      const Call& call = best_.calls[i];
      if (api_.functions[call.function].builtin == Builtin::Tensor && !call.results.empty() &&
          std::ranges::count(variables_of(api_, best_.calls.back()), call.results.front()) > 0)
        continue;
      Program candidate = best_;
      candidate.calls.erase(candidate.calls.begin() + static_cast<ptrdiff_t>(i));
      attempt(std::move(candidate));
      i = std::min(i, best_.calls.size());
    }
  }

  void remove_modifiers() {
    for (size_t i = 0; i < best_.calls.size(); ++i) {
      Program candidate = best_;
      candidate.calls[i].on_finalizer = false;
      candidate.calls[i].failing_allocation = 0;
      attempt(std::move(candidate));
    }
  }

  // Tries to replace the value at that position of a walk over the call. False if there is none.
  bool simplify_value(size_t call, size_t position, bool handles, bool& has_changed) {
    for (size_t choice = 0;; ++choice) {
      Program candidate = best_;
      size_t seen = 0;
      bool is_replaced = false;
      walk_arguments(api_, candidate.calls[call], [&](const Type& type, Value& value) {
        if (seen++ != position || (value.tag == Tag::Variable) != handles) return;
        List<Value> simpler = simpler_than(type, value);
        is_replaced = choice < simpler.size();
        if (is_replaced) value = std::move(simpler[choice]);
      });
      if (!is_replaced) return position < seen;
      if (validate(api_, candidate).empty() && attempt(std::move(candidate)))
        return has_changed = true;
    }
  }

  bool simplify_values(bool handles) {
    bool has_changed = false;
    for (size_t call = best_.calls.size(); call-- > 0;) {
      for (size_t position = 0;
           attempts_ > 0 && simplify_value(call, position, handles, has_changed);) {
        ++position;
      }
    }
    return has_changed;
  }

  // A name changes nothing about how a program runs, and nor does a builtin's tensor without one.
  void remove_unused_names() {
    std::set<int> used;
    for (const Call& call : best_.calls) {
      walk_arguments(api_, call, [&](const Type& /*type*/, const Value& value) {
        if (value.tag == Tag::Variable) used.insert(value.variable());
      });
    }
    for (Call& call : best_.calls) {
      std::ranges::replace_if(
          call.results, [&](int result) { return !used.contains(result); }, kNone);
    }
    renumber(api_, best_);
    if (best_.calls.size() < 2 || api_.front_end != FrontEnd::Schemas) return;
    const Call last = best_.calls.back();
    std::erase_if(best_.calls, [&](const Call& call) {
      return api_.functions[call.function].builtin == Builtin::Tensor && call.results.empty() &&
             call != last;
    });
  }

  const Api& api_;
  Program best_;
  const StillFails& still_fails_;
  size_t attempts_;
};

}  // namespace

Program minimize(const Api& api, Program program, int failing_call, const StillFails& still_fails,
                 size_t attempts) {
  return Minimizer(api, std::move(program), still_fails, attempts).run(failing_call);
}

}  // namespace bindsan
