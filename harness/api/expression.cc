#include "harness/api/expression.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

using Op = Expression::Op;
using Number = std::optional<int64_t>;

struct Operator {
  std::string_view text;
  Op op;
  int precedence;
};

constexpr std::array<Operator, 8> kOperators = {{{"||", Op::Or, 1},
                                                 {"&&", Op::And, 2},
                                                 {"==", Op::Equal, 3},
                                                 {"<=", Op::LessOrEqual, 3},
                                                 {"<", Op::Less, 3},
                                                 {"+", Op::Add, 4},
                                                 {"-", Op::Subtract, 4},
                                                 {"*", Op::Multiply, 5}}};

class Parser {
 public:
  Parser(std::string_view text, const ExpressionNames& names) : rest_(text), names_(names) {}

  Expression whole() {
    Expression expression = binary(1);
    if (!trim(rest_).empty()) throw InputError("unexpected '{}'", trim(rest_));
    return expression;
  }

 private:
  bool accept(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) throw InputError("expected '{}'", token);
  }

  std::string_view word() {
    rest_ = trim(rest_);
    const auto* const end = std::ranges::find_if_not(
        rest_, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
    const std::string_view result(rest_.begin(), end);
    if (result.empty()) throw InputError("expected a name or a number");
    rest_.remove_prefix(result.size());
    return result;
  }

  Expression param(std::string_view name) const {
    const int index = names_.param(name);
    if (index < 0) throw InputError("there is no parameter '{}'", name);
    return {.op = Op::Param, .value = index};
  }

  Expression call(std::string_view name) {
    Expression result{.operands = {param(word())}};
    if (name == "len") {
      result.op = Op::Length;
    } else if (name == "product") {
      result.op = Op::Product;
    } else if (name == "itemsize") {
      result.op = Op::ItemSize;
    } else if (name == "span") {
      result.op = Op::Span;
      expect(",");
      result.operands.push_back(param(word()));
    } else {
      result.op = Op::Query;
      result.value = names_.function(name);
      if (result.value < 0) throw InputError("there is no function '{}'", name);
    }
    expect(")");
    return result;
  }

  Expression operand() {
    if (accept("(")) {
      Expression inner = binary(1);
      expect(")");
      return inner;
    }
    if (accept("-")) return {.op = Op::Subtract, .operands = {{}, operand()}};
    const std::string_view name = word();
    Expression constant;
    if (std::from_chars(name.begin(), name.end(), constant.value).ptr == name.end()) {
      return constant;
    }
    return accept("(") ? call(name) : param(name);
  }

  Expression binary(int lowest_precedence) {
    Expression left = operand();
    for (;;) {
      const auto* const next = std::ranges::find_if(kOperators, [&](const Operator& candidate) {
        return candidate.precedence >= lowest_precedence && accept(candidate.text);
      });
      if (next == kOperators.end()) return left;
      left = {.op = next->op, .operands = {left, binary(next->precedence + 1)}};
    }
  }

  std::string_view rest_;
  const ExpressionNames& names_;
};

Number combine(Op op, Number left, Number right) {
  if (!left || !right) return std::nullopt;
  int64_t result = 0;
  switch (op) {
    case Op::Multiply:
      return __builtin_mul_overflow(*left, *right, &result) ? Number() : result;
    case Op::Add:
      return __builtin_add_overflow(*left, *right, &result) ? Number() : result;
    case Op::Subtract:
      return __builtin_sub_overflow(*left, *right, &result) ? Number() : result;
    case Op::Less:
      return *left < *right;
    case Op::LessOrEqual:
      return *left <= *right;
    case Op::Equal:
      return *left == *right;
    case Op::And:
      return *left != 0 && *right != 0;
    default:
      return *left != 0 || *right != 0;
  }
}

Number product(std::span<const int64_t> sizes) {
  Number result = 1;
  for (const int64_t size : sizes)
    result = combine(Op::Multiply, result, size < 0 ? Number() : size);
  return result;
}

Number span(std::span<const int64_t> sizes, std::span<const int64_t> strides) {
  const Number count = product(sizes);
  if (!count || sizes.size() != strides.size()) return std::nullopt;
  Number result = 1;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (strides[i] < 0) return std::nullopt;
    result = combine(Op::Add, result, combine(Op::Multiply, sizes[i] - 1, strides[i]));
  }
  return count == 0 ? 0 : result;
}

}  // namespace

Expression parse_expression(std::string_view text, const ExpressionNames& names) {
  constexpr size_t kLongestExpression = 1000;  // Also bounds the recursion.
  if (text.size() > kLongestExpression) {
    throw InputError("an expression is longer than {} characters", kLongestExpression);
  }
  return Parser(text, names).whole();
}

Number evaluate(const Expression& expression, ExpressionInputs& inputs) {
  const auto param = [&](int i) { return static_cast<int>(expression.operands[i].value); };
  switch (expression.op) {
    case Op::Constant:
      return expression.value;
    case Op::Param:
      return inputs.integer(static_cast<int>(expression.value));
    case Op::Query:
      return inputs.query(static_cast<int>(expression.value), param(0));
    case Op::Length:
      return std::ssize(inputs.integers(param(0)));
    case Op::Product:
      return product(inputs.integers(param(0)));
    case Op::Span:
      return span(inputs.integers(param(0)), inputs.integers(param(1)));
    case Op::ItemSize:
      return inputs.item_size(param(0));
    default:
      break;
  }
  // As in C, the left side guards the right, whose queries may be illegal otherwise.
  const Number left = evaluate(expression.operands[0], inputs);
  if (!left || (expression.op == Op::And && *left == 0)) return left;
  if (expression.op == Op::Or && *left != 0) return 1;
  return combine(expression.op, left, evaluate(expression.operands[1], inputs));
}

}  // namespace bindsan
