#include "harness/triage/minimizer.h"

#include <gtest/gtest.h>

#include "harness/program/text.h"
#include "regress/test_models.h"

namespace bindsan {
namespace {

// The bug is any program whose text has `needle`.
std::string minimized(std::string_view text, std::string_view needle, size_t attempts = 1000) {
  const Api& api = conventions_model();
  const auto has_needle = [&](const Program& p) {
    return format_calls(api, p).find(needle) != std::string::npos;
  };
  return format_calls(api, minimize(api, parse_program(api, text), kNone, has_needle, attempts));
}

TEST(Minimizer, KeepsOnlyWhatTheBugNeeds) {
  EXPECT_EQ(minimized(R"(a = cv_box_new(7)
                         cv_fail()
                         b = cv_box_copy(a)
                         oom(2) c = cv_box_copy(b)
                         cv_sum_by_rank(c, [900, 8, -70])
                         finalizer cv_box_free(a))",
                      "cv_sum_by_rank"),
            "b0 = cv_box_new(1)\ncv_sum_by_rank(b0, [-1])\n");
}

TEST(Minimizer, LeavesTheValueThatMatters) {
  EXPECT_EQ(minimized("cv_optional(500)\ncv_codes(CV_SLOW, sparse, true)", "sparse"),
            "cv_codes(CV_FAST, sparse, false)\n");
}

TEST(Minimizer, StopsAtItsBudget) {
  EXPECT_EQ(minimized("cv_fail()\ncv_optional(500)\ncv_fail()", "cv_optional", 1),
            "cv_fail()\ncv_optional(500)\n");
}

}  // namespace
}  // namespace bindsan
