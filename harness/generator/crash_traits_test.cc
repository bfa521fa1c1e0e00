#include "harness/generator/crash_traits.h"

#include <gtest/gtest.h>

namespace bindsan {
namespace {

// Its last argument is one that programs leave out, as they do an error.
Call call_with_bias(Value bias) { return {.args = {Value::of_int(1), std::move(bias), Value()}}; }

TEST(CrashTraits, OnlyWhatTellsACrashFromAReturnIsAvoided) {
  const Call without = call_with_bias({});
  const Call with = call_with_bias(Value::of_variable(0));
  CrashTraits traits{};
  traits.note_crash(without);
  traits.note_crash(without);
  EXPECT_EQ(traits.crashes_like(with), 0);

  traits.note_return(with, /*has_succeeded=*/false);
  EXPECT_EQ(traits.crashes_like(with), 0);
  EXPECT_EQ(traits.crashes_like(without), 2);
}

TEST(CrashTraits, FailureClearsAnArgumentOnlyUntilACallSucceeds) {
  const Call without = call_with_bias({});
  CrashTraits traits{};
  traits.note_crash(without);
  traits.note_return(without, /*has_succeeded=*/false);
  EXPECT_EQ(traits.crashes_like(without), 0);

  traits.note_return(call_with_bias(Value::of_variable(0)), /*has_succeeded=*/true);
  traits.note_return(without, /*has_succeeded=*/false);
  EXPECT_EQ(traits.crashes_like(without), 1);
}

}  // namespace
}  // namespace bindsan
