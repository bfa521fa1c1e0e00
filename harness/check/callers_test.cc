#include "harness/check/fixture.h"
#include "harness/finding/finding.h"

namespace bindsan {
namespace {

using HostCallers = HostTest;

TEST_F(HostCallers, NamesThePublicMethodsAndRanksWhatNothingCallsLast) {
  declare("void nn_idle(int a, int b); int nn_sum(int count, int axis, int kind);");
  const CheckResult result = check_host("N.cs", R"cs(
    static class Native {
      [DllImport("nn")] internal static extern void nn_idle(int a);
      [DllImport("nn", EntryPoint = "nn_sum")] internal static extern int Add(int count, int kind); }
    public class Tensor {
      int Reduce(int kind) => Native.Add(1, kind);
      public int Sum() => Reduce(0);
      public int Mean { get { return Reduce(1); } }
      public int Other() => 0; }
    class Hidden { public int Sum() => Native.Add(0, 0); })cs");
  const std::vector<Finding> findings = findings_of(result.findings);
  ASSERT_EQ(findings.size(), 2);
  const Observation& sum = findings.front().lead();
  EXPECT_THAT(sum.reached_by, testing::ElementsAre("Tensor.Mean", "Tensor.Sum"));
  EXPECT_EQ(sum.summary, "the host passes 2 arguments, and the header takes 3, with also 'axis'");
  EXPECT_EQ(sum.host_signature, "int nn_sum(int count, int kind)");
  EXPECT_EQ(sum.native_signature, "int nn_sum(int count, int axis, int kind)");
  EXPECT_FALSE(sum.is_uncalled);
  EXPECT_TRUE(findings.back().lead().is_uncalled);
}

TEST_F(HostCallers, SaysNothingOfAHostThatOnlyDeclares) {
  declare("void nn_idle(int a, int b);");
  const CheckResult result =
      check_host("N.cs", R"(class N { [DllImport("nn")] static extern void nn_idle(int a); })");
  ASSERT_EQ(result.findings.size(), 1);
  EXPECT_FALSE(result.findings.front().is_uncalled);
}

}  // namespace
}  // namespace bindsan
