#include "harness/triage/attribution.h"

#include <gtest/gtest.h>

#include "harness/program/text.h"
#include "regress/test_models.h"

namespace bindsan {
namespace {

// The last call of the program has a fault of that kind.
std::string blamed(const char* kind, std::string_view text) {
  const Api& api = conventions_model();
  const Program program = parse_program(api, text);
  Fault fault{.kind = kind,
              .function = program.calls.back().function,
              .call = static_cast<int>(program.calls.size()) - 1};
  attribute_lifetime_bug(api, program, fault);
  return api.functions[fault.function].name;
}

TEST(Attribution, WildAccessIsLaidOnlyOnARelativeOfItsArguments) {
  const char* relative = "a = cv_box_new(1)\nb = cv_box_copy(a)\ncv_box_free(a)\ncv_box_rank(b)";
  const char* stranger = "a = cv_box_new(1)\nb = cv_box_new(1)\ncv_box_free(a)\ncv_box_rank(b)";
  EXPECT_EQ(blamed(kinds::kInvalidAccess, relative), "cv_box_copy");
  EXPECT_EQ(blamed(kinds::kInvalidAccess, stranger), "cv_box_rank");
  // A global may have kept it.
  EXPECT_EQ(blamed(kinds::kUseAfterFree, stranger), "cv_box_new");
}

}  // namespace
}  // namespace bindsan
