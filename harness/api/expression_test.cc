#include "harness/api/expression.h"

#include "harness/support/test_matchers.h"

namespace bindsan {
namespace {

// The parameters are n = 5, sizes = [2, 3], strides = [10, 1], empty = [0, 3] and huge.
class Inputs : public ExpressionInputs {
 public:
  std::optional<int64_t> integer(int param) override {
    return param == 0 ? std::optional(5) : std::nullopt;
  }
  std::vector<int64_t> integers(int param) override {
    return std::vector<std::vector<int64_t>>{{}, {2, 3}, {10, 1}, {0, 3}, {INT64_MAX, 2}}[param];
  }
  std::optional<int64_t> item_size(int /*param*/) override { return 4; }
  std::optional<int64_t> query(int /*function*/, int /*param*/) override { return ++queries; }

  int queries = 0;
};

std::optional<int64_t> value_of(std::string_view text, Inputs&& inputs = {}) {
  const auto param = [](std::string_view name) {
    const std::vector<std::string_view> names = {"n", "sizes", "strides", "empty", "huge"};
    const auto found = std::ranges::find(names, name);
    return found == names.end() ? -1 : static_cast<int>(found - names.begin());
  };
  return evaluate(parse_expression(
                      text, {param, [](std::string_view name) { return name == "rank" ? 0 : -1; }}),
                  inputs);
}

TEST(Expression, HasThePrecedenceOfC) {
  EXPECT_EQ(value_of("1 + n * 2 - 3 - 1"), 7);
  EXPECT_EQ(value_of("(1 + n) * -2"), -12);
  EXPECT_EQ(value_of("n < 5 || n <= 5 && n == 5"), 1);
}

TEST(Expression, MeasuresArrays) {
  EXPECT_EQ(value_of("len(sizes) + product(sizes) * itemsize(n)"), 26);
  EXPECT_EQ(value_of("span(sizes, strides)"), 13);
  EXPECT_EQ(value_of("span(empty, strides)"), 0);
}

TEST(Expression, IsUnknownRatherThanWrong) {
  EXPECT_EQ(value_of("product(huge)"), std::nullopt);
  EXPECT_EQ(value_of("sizes + 1"), std::nullopt);
}

TEST(Expression, AsksNothingThatAGuardForbids) {
  EXPECT_EQ(value_of("(0 && rank(n)) + (1 || rank(n)) + rank(n)"), 2);
}

TEST(Expression, NamesItsMistake) {
  EXPECT_THAT([] { value_of("n +"); }, IsRefusedWith("expected a name"));
  EXPECT_THAT([] { value_of("n n"); }, IsRefusedWith("unexpected 'n'"));
  EXPECT_THAT([] { value_of("size(n)"); }, IsRefusedWith("no function 'size'"));
  EXPECT_THAT([] { value_of(std::string(5000, '(')); }, IsRefusedWith("longer than"));
}

}  // namespace
}  // namespace bindsan
