// TorchSharp #1292: an access violation in jit.load, and while building ResNet-50. That memory had
// run out is a conjecture.
#include <algorithm>

#include "regress/variants.h"

namespace bindsan {
namespace {

using testing::Contains;
using testing::Each;

MATCHER(IsNotTheBindingsFault, "") {
  return arg.finding ? arg.finding->blame == "runtime" : arg.finished;
}

// libtorch has its own troubles without memory, which no binding can mend.
void expect_clean_failures(Binding& binding, std::string_view program) {
  const std::vector<ProgramResult> results = binding.run_failing_each_allocation(program);
  EXPECT_THAT(results, Each(IsNotTheBindingsFault()));
  const auto reports_error = [](const ProgramResult& r) {
    return r.finished && !r.calls.back().error.empty();
  };
  EXPECT_GT(std::ranges::count_if(results, reports_error), std::ssize(results) * 9 / 10);
  EXPECT_GT(results.size(), 20);
}

TEST(ModelLoadOutOfMemory, EachAllocationOfALoadFails) {
  SpecimenPair specimen("ignores_failure");
  EXPECT_THAT(specimen.faulty.run("oom(1) sp_script_load(file(torchscript))"),
              HasFinding("null-dereference", "sp_script_load"));
  // Here each failure would take a crash to show, so the first one decides.
  ASSERT_THAT(specimen.correct.run("oom(1) sp_script_load(file(torchscript))"), Survives());
  expect_clean_failures(specimen.correct, "sp_script_load(file(torchscript))");

  const ProgramResult result = specimen.correct.run(R"(
    oom(1) sp_script_load(file(torchscript))
    m0 = sp_script_load(file(torchscript))
    sp_module_named_parameters(m0))");
  ASSERT_THAT(result, Survives());
  EXPECT_EQ(result.calls.front().error, "std::bad_alloc");
  EXPECT_THAT(result.calls.back().strings, testing::ElementsAre("weight", "child_bias"));
}

TEST(ModelLoadOutOfMemory, EachAllocationOfAConstructionFails) {
  SpecimenPair specimen("misses_bad_alloc");
  constexpr std::string_view kProgram = "sp_conv2d_new(3, 8, 3, 1)";
  EXPECT_THAT(specimen.faulty.run_failing_each_allocation(kProgram),
              Contains(HasFinding("exception-escape", "sp_conv2d_new")));
  expect_clean_failures(specimen.correct, kProgram);
}

}  // namespace
}  // namespace bindsan
