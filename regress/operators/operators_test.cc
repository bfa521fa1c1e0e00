// A library of operators is fuzzed with nothing but --lib.
#include "regress/operators/fixture.h"

namespace bindsan {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using testing::UnorderedElementsAreArray;

const Arguments kOneJob = {"--jobs", "1"};

TEST_F(Operators, ScanListsTheLibrarysOwnAndNoOthers) {
  const CommandResult scan = bindsan(Arguments{"scan"} + library("correct"));
  EXPECT_EQ(scan.exit_code, 0) << scan.errors;
  EXPECT_THAT(scan.output, AllOf(HasSubstr("call  sample::negate.out(x, out)\n"),
                                 HasSubstr("skip  sample::only_on_cuda: has no kernel for the CPU"),
                                 HasSubstr("13 functions"), Not(HasSubstr("aten::"))));
}

TEST_F(Operators, CorrectOnesAllSucceedAndGiveNoFinding) {
  const CommandResult run = fuzz(library("correct") + kOneJob, "40000");
  EXPECT_EQ(run.exit_code, 0) << run.output << run.errors;
  EXPECT_EQ(report()["stats"]["functions_ok"], 12) << report()["stats"]["commonest_errors"];
}

TEST_F(Operators, PlantedFaultsAreFoundBlindAndNothingElse) {
  const CommandResult run = fuzz(library("faulty") + kOneJob, "60000");
  EXPECT_EQ(run.exit_code, 1) << run.errors;
  ASSERT_THAT(faults(), UnorderedElementsAreArray(kPlantedInOperators)) << run.output;
  EXPECT_THAT(faults().back(), HasSubstr("::_")) << "an internal operator ranks last";
  Arguments compile = {"/usr/bin/env", "python3", "-m", "py_compile"};
  const json all = report();
  for (const json& finding : all["findings"]) {
    EXPECT_EQ(finding["blame"], "binding");
    EXPECT_EQ(finding["reproducer"], "");
    compile = compile +
              Arguments{attachment(finding, "host_reproducer"), attachment(finding, "host_test")};
  }
  const CommandResult compiled = run_command(compile);
  EXPECT_EQ(compiled.exit_code, 0) << compiled.errors;
}

TEST_F(Operators, SavedFaultsReplayOnlyWhereTheyAre) {
  const Arguments replay = {"replay", "--out", out, kPrograms / "faults"};
  EXPECT_EQ(bindsan(replay + library("faulty")).exit_code, 1);
  EXPECT_THAT(faults(), UnorderedElementsAreArray(kPlantedInOperators));
  EXPECT_EQ(bindsan(replay + library("correct")).exit_code, 0);
}

TEST_F(Operators, OnlyWhatTheBaseLacksIsNew) {
  const auto gate = [&](const char* base) {
    return bindsan(Arguments{"replay", "--out", out, "--base", variant_library("operators", base),
                             kPrograms / "faults/repeat.bsan"} +
                   library("faulty"));
  };
  EXPECT_EQ(gate("faulty").exit_code, 0);
  EXPECT_EQ(gate("correct").exit_code, 1);
  EXPECT_THAT(faults(), Contains("arithmetic-fault sample::repeat"));
}

TEST_F(Operators, AProfileWaivesOnePromiseOfOneOperator) {
  const fs::path profile = saved("mine.toml", R"(version = 1
rules = [{ function = "sample::{scale,flatten}", waives = "strides" }])");
  bindsan(Arguments{"replay", "--out", out, "--profile", profile, kPrograms / "faults"} +
          library("faulty"));
  EXPECT_THAT(faults(), AllOf(Not(Contains(HasSubstr("scale"))), Contains(HasSubstr("flatten"))));
}

TEST_F(Operators, EveryTypeOfASchemaReachesTheKernel) {
  const CommandResult run = replay(library("correct"), R"(
    t0 = tensor(int8, [2, 3], [1], contiguous, cpu, false)
    sample::every_type([t0, null], {type: number, value: 2}, 1.5, [4, 5], {_0: 6, _1: "b"},
                       [{key: "k", value: 0.5}], t0, cpu, null, null, true, int64, null, meta, null, 7))");
  EXPECT_THAT(run.output,
              HasSubstr("2x 2 1.5+0.j 2x (6, b) GenericDict Storage Stream None 3 True 4 "
                        "None meta None Generator"))
      << run.errors;
}

TEST_F(Operators, AnExtensionLoadsWithNoInterpreterAndFailsWhereItNeedsOne) {
  const CommandResult run = replay(library("extension"), "sample::notify()");
  EXPECT_EQ(run.exit_code, 0) << run.errors;
  EXPECT_THAT(run.output, HasSubstr("needs a Python interpreter"));
}

TEST_F(Operators, LibtorchItselfGivesItsOwn) {
  const Arguments libtorch = {"--lib", toolchain_folder() / "lib/libtorch.so"};
  const CommandResult run =
      fuzz(libtorch + kOneJob + Arguments{"--only", "aten::{addmm,cat}*"}, "3000");
  EXPECT_LT(run.exit_code, 2) << run.errors;
  const json succeeded = report()["stats"]["succeeded"];
  EXPECT_THAT(succeeded, AllOf(Contains("aten::addmm.out"), Contains("aten::addmm_"),
                               Contains("aten::cat"), Not(Contains("aten::mul.Tensor"))));
}

TEST_F(Operators, TensorsGoToTheDevice) {
  const CommandResult run = replay(library("correct") + Arguments{"--device", "stand-in"}, R"(
    t0 = tensor(float32, [2], [1], gapped, cuda, false)
    sample::scale(t0, null)
    sample::same(t0))");
  // The stand-in computes on a copy, and so can give no view.
  EXPECT_THAT(run.output, AllOf(HasSubstr("null)  # ok"), HasSubstr("same(t0)  # error")))
      << run.errors;
}

TEST_F(Operators, ALibraryWithoutAnyIsRefused) {
  const CommandResult of_c =
      bindsan({"fuzz", "--out", out, "--lib", variant_library("specimen", "correct")});
  EXPECT_EQ(of_c.exit_code, 2);
  EXPECT_THAT(of_c.errors,
              AllOf(HasSubstr("registers no PyTorch operator"), HasSubstr("--header")));
  const CommandResult plain = bindsan({"scan", "--lib", variant_library("status", "correct")});
  EXPECT_EQ(plain.exit_code, 2);
  EXPECT_THAT(plain.errors, HasSubstr("no header"));
}

TEST_F(Operators, ARunInWhichNoneWorksDoesNotPass) {
  const CommandResult run =
      fuzz(library("extension") + kOneJob + Arguments{"--only", "sample::notify"}, "200");
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_THAT(run.errors, HasSubstr("next to nothing was tested"));
}

}  // namespace
}  // namespace bindsan
