// The small integer language in which a profile states lengths and preconditions, such as
// "product(sizes) * itemsize(dtype)" or "0 <= i && i < module_child_count(module)".
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace bindsan {

struct Expression {
  enum class Op : uint8_t {
    Constant,  // `value`.
    Param,     // The parameter with index `value`.
    Query,     // What the binding's function with index `value` says of a handle.
    Length,    // len(array)
    Product,   // product(array)
    Span,      // span(sizes, strides): the elements from the first of a strided view to its last.
    ItemSize,  // itemsize(dtype)
    Multiply,
    Add,
    Subtract,
    Less,
    LessOrEqual,
    Equal,
    And,
    Or,
  };

  Op op = Op::Constant;
  int64_t value = 0;
  std::vector<Expression> operands;
};

// Each gives the index for a name, or -1.
struct ExpressionNames {
  std::function<int(std::string_view)> param;
  std::function<int(std::string_view)> function;
};

// Throws InputError.
Expression parse_expression(std::string_view text, const ExpressionNames& names);

// The arguments of one call. Nothing is returned for what is not known.
class ExpressionInputs {
 public:
  virtual ~ExpressionInputs() = default;
  virtual std::optional<int64_t> integer(int param) = 0;
  virtual std::vector<int64_t> integers(int param) = 0;
  virtual std::optional<int64_t> item_size(int param) = 0;
  virtual std::optional<int64_t> query(int function, int param) = 0;
};

// Nothing if an input is unknown, a size is negative, or the arithmetic overflows.
std::optional<int64_t> evaluate(const Expression& expression, ExpressionInputs& inputs);

}  // namespace bindsan
