// Runs the programs of findings in Python. BINDSAN_TORCH_PYTHON names an interpreter that has
// PyTorch 2.10, torchvision 0.25 and pytest.
#include "harness/support/text.h"
#include "regress/operators/fixture.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class InPython : public Operators {
 protected:
  void SetUp() override {
    if (python.empty()) GTEST_SKIP() << "BINDSAN_TORCH_PYTHON is not set";
  }

  Arguments torchvision() const {
    const CommandResult found = run_command(
        {python, "-c", "import importlib.util as u; print(u.find_spec('torchvision').origin)"});
    return {"--lib", fs::path(trim(found.output)).replace_filename("_C.so")};
  }

  static bool has_died(const CommandResult& result) { return result.exit_code > 128; }

  const std::string python = setting("BINDSAN_TORCH_PYTHON");
};

TEST_F(InPython, EachProgramFailsWithItsFaultAndPassesWithout) {
  const fs::path copy = folder.path() / "a \"library\".so";
  const auto use = [&](const char* variant) {
    fs::remove(copy);
    fs::copy_file(variant_library("operators", variant), copy);
  };
  use("faulty");
  bindsan({"replay", "--out", out, "--lib", copy, kPrograms / "faults"});
  const json all = report();
  ASSERT_EQ(all["findings"].size(), kPlantedInOperators.size());
  for (const json& finding : all["findings"]) {
    const CommandResult run = run_command({python, attachment(finding, "host_reproducer")});
    EXPECT_TRUE(has_died(run) || run.errors.find("AssertionError") != std::string::npos)
        << finding["function"] << run.output << run.errors;
  }
  const Arguments pytest = {python, "-m", "pytest", "-q", out / "tests"};
  EXPECT_THAT(run_command(pytest).output, HasSubstr("6 failed in"));
  use("correct");
  EXPECT_THAT(run_command(pytest).output, HasSubstr("6 passed in"));
}

TEST_F(InPython, TorchvisionTrustsTheBatchIndexOfABox) {
  bindsan(Arguments{"replay", "--out", out, kPrograms / "torchvision"} + torchvision());
  ASSERT_THAT(faults(), ElementsAre("memory error torchvision::roi_align"));
  EXPECT_TRUE(
      has_died(run_command({python, attachment(report()["findings"][0], "host_reproducer")})));
}

TEST_F(InPython, TorchvisionsOperatorsAllSucceedAndFiveKillPython) {
  fuzz(torchvision() + Arguments{"--jobs", "1"}, "40000");
  const json all = report();
  EXPECT_EQ(all["stats"]["functions_ok"], all["stats"]["functions_total"]);
  std::set<std::string> deadly;
  for (const json& finding : all["findings"]) {
    if (deadly.size() < 5 &&
        has_died(run_command({python, attachment(finding, "host_reproducer")})))
      deadly.insert(finding["function"]);
  }
  EXPECT_EQ(deadly.size(), 5);
}

}  // namespace
}  // namespace bindsan
