// Walk: how far the variables of a loop go.
#include "harness/infer/source/walk.h"

namespace bindsan {

void Walk::run_loop(const Node& node) {
  const Node& condition = node.children[0];
  const Node& step = node.children[2];
  const Path path = path_;
  const std::map<int64_t, Symbolic> before = frame().variables;
  forget_changed_numbers(node);
  bound_steppers(step, bound_counter(condition, before), before);
  path_.not_null.merge(test(condition).not_null_if_true);
  path_.is_in_loop = true;
  evaluate(node.children[1]);
  path_ = path;
  evaluate(step);
  forget_changed_numbers(node);
}

void Walk::forget_changed_numbers(const Node& node) {
  // A running product is worked out where it is multiplied.
  const bool changes = node.op == Op::Assign || (node.op == Op::Update && node.name != "*");
  if (changes && node.children[0].op == Op::Variable) {
    frame().variables[node.children[0].value].number.reset();
  }
  for (const Node& child : node.children) forget_changed_numbers(child);
}

// Gives i its range from `i < n`, and returns that of the rounds that have gone before.
Number Walk::bound_counter(const Node& condition, const std::map<int64_t, Symbolic>& before) {
  if (condition.op != Op::Binary) return std::nullopt;
  const std::string& op = condition.name;
  if (op == "&&") {
    const Number first = bound_counter(condition.children[0], before);
    return first ? first : bound_counter(condition.children[1], before);
  }
  const Node& counter = condition.children[0];
  const auto start = before.find(counter.value);
  if (counter.op != Op::Variable || start == before.end() || !start->second.number ||
      frame().variables[counter.value].number) {
    return std::nullopt;
  }
  const Range& first = *start->second.number;
  if (op == ">" || op == ">=") {
    frame().variables[counter.value].number = {Polynomial(0), first.high};
    return std::nullopt;
  }
  if (op != "<" && op != "<=" && op != "!=") return std::nullopt;
  const Symbolic limit = evaluate(condition.children[1]);
  if (counter.stride > 0 && limit.subject != start->second.subject) return std::nullopt;
  const int64_t short_by = op == "<=" ? 0 : std::max<int64_t>(counter.stride, 1);
  const Number last = calculate(limit.number, "-", exactly(Polynomial(short_by)));
  if (!last) return std::nullopt;
  frame().variables[counter.value].number = {first.low, last->high};
  if (counter.stride > 0) return std::nullopt;
  return Range{Polynomial(0), last->high - first.low};
}

// Those that keep pace with the counter, as j does in `for (; i < n; ++i, j += 4)`.
void Walk::bound_steppers(const Node& step, const Number& rounds,
                          const std::map<int64_t, Symbolic>& before) {
  if (step.op != Op::Update) {
    for (const Node& child : step.children) bound_steppers(child, rounds, before);
    return;
  }
  const Node& variable = step.children[0];
  const auto start = before.find(variable.value);
  if (step.name != "+" || variable.op != Op::Variable || start == before.end() ||
      frame().variables[variable.value].number) {
    return;
  }
  const Number pace = calculate(evaluate(step.children[1]).number, "*",
                                exactly(Polynomial(std::max<int64_t>(variable.stride, 1))));
  frame().variables[variable.value].number =
      calculate(start->second.number, "+", calculate(rounds, "*", pace));
}

}  // namespace bindsan
