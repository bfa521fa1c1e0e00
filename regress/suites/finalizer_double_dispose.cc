// TorchSharp #315: a crash in the tensor's dispose function, on the finalizer thread.
#include "regress/variants.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// The host wraps what its forward callback is given as owned, and finalizes it later.
TEST(FinalizerDoubleDispose, CallbackIsHandedAStackSlot) {
  SpecimenPair specimen("passes_stack");
  constexpr std::string_view kProgram = R"(
    m0 = sp_custom_new(callback())
    t0 = sp_tensor_full([2], 3, float32)
    t1 = sp_module_forward(m0, t0)
    finalizer sp_tensor_release(t0)
    finalizer sp_module_release(m0)
    sp_tensor_copy_to(t1, 2))";
  EXPECT_THAT(specimen.faulty.run(kProgram), HasFinding("borrowed-handle", "sp_custom_new"));

  const ProgramResult result = specimen.correct.run(kProgram);
  ASSERT_THAT(result, Succeeds());
  EXPECT_THAT(result.calls.back().numbers, ElementsAre(3, 3));
}

TEST(FinalizerDoubleDispose, DisposeThenFinalizer) {
  SpecimenPair specimen("raw_handles");
  constexpr std::string_view kProgram = R"(
    t0 = sp_tensor_full([2], 3, float32)
    sp_tensor_release(t0)
    t1 = sp_tensor_full([2], 4, float32)  # Takes the slot that t0 had.
    misuse finalizer sp_tensor_release(t0)
    sp_tensor_copy_to(t1, 2))";
  EXPECT_THAT(specimen.faulty.run(kProgram), HasFinding("use-after-free", "sp_tensor_release"));

  const ProgramResult result = specimen.correct.run(kProgram);
  ASSERT_THAT(result, Survives());
  EXPECT_THAT(result.calls[3].error, HasSubstr("has been released"));
  EXPECT_THAT(result.calls[4].numbers, ElementsAre(4, 4));
}

}  // namespace
}  // namespace bindsan
