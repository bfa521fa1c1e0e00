// Walk: the flow of control, and which pointers are known not to be null.
#include <algorithm>
#include <utility>

#include "harness/infer/source/walk.h"

namespace bindsan {

FunctionFacts Walk::read(const Declaration& function) {
  Frame first;
  const std::vector<CField>& fields = function.signature.members;
  for (int64_t i = 0; i + 1 < std::ssize(fields); ++i) {
    first.variables[i] = Symbolic::of_subject(fields[i].name, fields[i].type, fields[i].name);
  }
  const Symbolic result =
      run_body(implementation_.functions.at(function.name).body, std::move(first));
  facts_.result = result.provenance;
  // Whoever else has it may be its owner.
  const auto is_kept = [&](const Node* made) { return kept_allocations_.contains(made); };
  if (std::ranges::any_of(result.allocations, is_kept)) facts_.result.origins = {Origin::Unknown};
  facts_.arguments.erase("");
  return std::move(facts_);
}

Symbolic Walk::evaluate(const Node& node) {
  switch (node.op) {
    case Op::Other:
    case Op::Block:
      return run_in_order(node);
    case Op::If:
      return run_if(node);
    case Op::Lambda:
      return run_lambda(node);
    case Op::Loop:
      run_loop(node);
      break;
    case Op::Switch:
      run_switch(node);
      break;
    case Op::Label:
      frame().switch_case.reset();
      if (node.name == "case") {
        frame().switch_case = node.value;
        facts_.arguments[frame().switch_subject].compared_numbers.insert(node.value);
      }
      path_.ending = Ending::None;
      run_in_order(node);
      break;
    case Op::Jump:
      path_.ending = Ending::Jumps;
      break;
    case Op::Try:
      run_try(node);
      break;
    case Op::Return:
      run_return(node);
      break;
    case Op::Fail:
      run_in_order(node);
      path_.ending = Ending::Fails;
      break;
    case Op::Declare: {
      Symbolic first =
          node.children.empty() ? Symbolic{.is_null = true} : evaluate(node.children.back());
      frame().variables[node.value] = std::move(first);
      break;
    }
    default:
      return evaluate_expression(node);
  }
  return {.is_null = true};
}

Symbolic Walk::run_body(const Node& body, Frame frame) {
  const Path before = path_;
  frame.body = &body;
  frames_.push_back(std::move(frame));
  evaluate(body);
  const Frame done = std::move(frames_.back());
  frames_.pop_back();
  const bool always_fails = path_.ending == Ending::Fails && !done.has_returned;
  path_ = before;
  if (always_fails) path_.ending = Ending::Fails;
  return done.result;
}

Symbolic Walk::run_in_order(const Node& node) {
  Symbolic whole = Symbolic::from(Origin::Unknown);
  for (const Node& child : node.children) {
    if (path_.ending != Ending::None && child.op != Op::Label) continue;
    Symbolic part = evaluate(child);
    if (node.op != Op::Other) continue;
    // It goes into an initialiser list or the like, and is not followed further.
    note_unseen(part, {});
    if (part.is_pointer_subject()) {
      note_use(part);
      about(part).escapes = true;
    }
    whole.influences.merge(part.influences);
  }
  return whole;
}

Symbolic Walk::run_if(const Node& node) {
  const Condition condition = test(node.children[0]);
  Path if_true;
  Path if_false;
  Symbolic value = run_branch(&node.children[1], condition, true, if_true);
  join(value, run_branch(node.children.size() > 2 ? &node.children[2] : nullptr, condition, false,
                         if_false));
  const bool true_goes_on = if_true.ending == Ending::None;
  const bool false_goes_on = if_false.ending == Ending::None;
  if (!true_goes_on && !false_goes_on) {
    path_.ending = std::min(if_true.ending, if_false.ending);
  } else if (true_goes_on != false_goes_on) {
    const Path& survivor = true_goes_on ? if_true : if_false;
    path_.not_null = survivor.not_null;
    path_.is_in_branch = survivor.is_in_branch;
  }
  return value;
}

Symbolic Walk::run_branch(const Node* branch, const Condition& condition, bool holds, Path& after) {
  const Path before = path_;
  const auto& not_null = holds ? condition.not_null_if_true : condition.not_null_if_false;
  path_.not_null.insert(not_null.begin(), not_null.end());
  path_.is_in_branch |= !condition.is_null_test;
  path_.is_on_request |= condition.is_request;
  path_.is_selective |= path_.is_in_loop;
  const size_t reads_before = reads_;
  Symbolic value = branch != nullptr ? evaluate(*branch) : Symbolic{.is_null = true};
  // To leave with no look at any argument is to give up.
  if (path_.ending >= Ending::ReturnsConstant ||
      (path_.ending != Ending::None && reads_ == reads_before)) {
    for (const auto& subject : holds ? condition.not_null_if_false : condition.not_null_if_true) {
      facts_.arguments[subject].is_refused_if_null = true;
    }
  }
  after = std::exchange(path_, before);
  return value;
}

void Walk::run_switch(const Node& node) {
  const Symbolic subject = evaluate(node.children[0]);
  const Path before = path_;
  const std::string outer = std::exchange(frame().switch_subject, subject.subject);
  path_.is_in_branch = true;
  path_.is_on_request |= !subject.influences.empty();
  evaluate(node.children[1]);
  frame().switch_subject = outer;
  frame().switch_case.reset();
  path_ = before;
}

void Walk::run_try(const Node& node) {
  const Path before = path_;
  evaluate(node.children[0]);
  Ending ending = path_.ending;
  for (size_t i = 1; i < node.children.size(); ++i) {
    path_ = before;
    path_.is_in_branch = path_.is_in_handler = true;
    evaluate(node.children[i]);
    ending = std::min(ending, path_.ending);
  }
  path_ = before;
  path_.ending = ending;
}

void Walk::run_return(const Node& node) {
  const Symbolic value =
      node.children.empty() ? Symbolic{.is_null = true} : evaluate(node.children[0]);
  if (path_.ending == Ending::Fails) return;
  const std::optional<int64_t> constant =
      value.number && value.subject.empty() ? value.number->high.constant() : std::nullopt;
  if (frames_.size() == 1) {
    (path_.is_in_handler ? facts_.failure_results : facts_.other_results).insert(constant);
  }
  join(frame().result, value);
  frame().has_returned = true;
  path_.ending = value.is_null || constant ? Ending::ReturnsConstant : Ending::Returns;
}

// It is taken to run once, where it is written, and stands for its own result.
Symbolic Walk::run_lambda(const Node& node) {
  facts_.has_lambda = true;
  const Ending ending = path_.ending;
  Symbolic result =
      run_body(node.children[0], {.variables = frame().variables, .self = frame().self});
  path_.ending = ending;
  return result;
}

Walk::Condition Walk::test(const Node& node) {
  const auto negated = [](Condition condition) {
    std::swap(condition.not_null_if_true, condition.not_null_if_false);
    return condition;
  };
  if (node.op == Op::Not) return negated(test(node.children[0]));
  if (node.op != Op::Binary) return test_for_null(evaluate(node));

  const Node& left = node.children[0];
  const Node& right = node.children[1];
  if (left.op == Op::Null || right.op == Op::Null) {
    const Condition condition = test_for_null(evaluate(left.op == Op::Null ? right : left));
    return node.name == "==" ? negated(condition) : condition;
  }
  if (node.name != "&&" && node.name != "||") {
    return {.is_request = !evaluate_binary(node).influences.empty()};
  }
  // a || b is !(!a && !b).
  const auto as_conjunct = [&](const Condition& c) { return node.name == "&&" ? c : negated(c); };
  Condition both = as_conjunct(test(left));
  const std::set<std::string> before = path_.not_null;
  path_.not_null.insert(both.not_null_if_true.begin(), both.not_null_if_true.end());
  Condition second = as_conjunct(test(right));
  path_.not_null = before;
  // In `if (!p && n > 0) fail();` null is refused too, though not always.
  for (const Condition* part : {&both, &second}) {
    for (const std::string& subject : part->not_null_if_false) {
      facts_.arguments[subject].is_refused_if_null = true;
    }
  }
  both.not_null_if_true.merge(second.not_null_if_true);
  return as_conjunct({.not_null_if_true = both.not_null_if_true,
                      .is_null_test = both.is_null_test && second.is_null_test,
                      .is_request = both.is_request || second.is_request});
}

Walk::Condition Walk::test_for_null(const Symbolic& value) {
  if (!value.downcast.empty()) {
    facts_.arguments[value.root].tested_downcasts.insert(value.downcast);
    return {};
  }
  if (!value.is_pointer_subject()) return {.is_request = !value.influences.empty()};
  about(value).is_tested_for_null = true;
  return {.not_null_if_true = {value.subject}, .is_null_test = true};
}

}  // namespace bindsan
