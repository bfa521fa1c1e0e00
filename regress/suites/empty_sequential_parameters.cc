// TorchSharp #891 and #518: an access violation while a Sequential's parameters are enumerated.
#include "regress/variants.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view kEnumeration = R"(
    m0 = sp_sequential_new()
    sp_module_named_parameters(m0)  # The allocators are asked for nothing, and return null.
    m1 = sp_linear_new(3, 2, true)
    sp_sequential_append(m0, "head", m1)
    sp_module_named_parameters(m0))";

void expect_right_enumeration(Binding& binding) {
  const ProgramResult result = binding.run(kEnumeration);
  ASSERT_THAT(result, Succeeds());
  EXPECT_THAT(result.calls[1].strings, IsEmpty());
  EXPECT_EQ(result.calls[1].handles, 0);
  EXPECT_THAT(result.calls[4].strings, ElementsAre("head.weight", "head.bias"));
  EXPECT_EQ(result.calls[4].handles, 2);
}

TEST(EmptySequentialParameters, AllocatorReturnsNullForNothing) {
  SpecimenPair specimen("assumes_one");
  EXPECT_THAT(specimen.faulty.run(kEnumeration),
              HasFinding("null-dereference", "sp_module_named_parameters"));
  expect_right_enumeration(specimen.correct);
}

TEST(EmptySequentialParameters, ModuleHandleIsDead) {
  SpecimenPair specimen("raw_handles");
  constexpr std::string_view kProgram = R"(
    m0 = sp_sequential_new()
    finalizer sp_module_release(m0)
    misuse sp_module_named_parameters(m0))";
  EXPECT_THAT(specimen.faulty.run(kProgram),
              HasFinding("use-after-free", "sp_module_named_parameters"));

  const ProgramResult result = specimen.correct.run(kProgram);
  ASSERT_THAT(result, Survives());
  EXPECT_THAT(result.calls.back().error, HasSubstr("has been released"));
}

TEST(EmptySequentialParameters, BuiltForAnotherAbi) {
  SpecimenPair specimen("other_abi");
  EXPECT_THAT([&] { specimen.faulty.run(kEnumeration); },
              testing::ThrowsMessage<std::runtime_error>(
                  testing::AllOf(HasSubstr("C++ ABI"), HasSubstr("c10::"))));
  expect_right_enumeration(specimen.correct);
}

}  // namespace
}  // namespace bindsan
