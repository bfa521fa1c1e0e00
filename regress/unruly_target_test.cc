// A binding that abuses its process.
#include <cstdlib>

#include "harness/worker/confinement.h"
#include "regress/background.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

class UnrulyTarget : public InBackground {
 protected:
  const fs::path profile = binding_folder("unruly") / "unruly.toml";
  const fs::path library = variant_library("unruly", "correct");
  const Arguments unruly = {"--profile", profile, "--lib", library};
  Binding binding{{.library = library, .profile = profile}};
};

TEST_F(UnrulyTarget, EachAbuseIsAFindingOrHarmlessAndTheCampaignGoesOn) {
  const CommandResult result =
      run_command(command_for(Arguments{"--runs", "2000", "--jobs", "2"} + unruly));
  EXPECT_EQ(result.exit_code, 1) << result.errors;
  EXPECT_THAT(findings(), UnorderedElementsAre("abort ur_abort", "exit ur_exit", "hang ur_hang",
                                               "closed-descriptor ur_close_all",
                                               testing::AnyOf("memory-exhaustion ur_eat_memory",
                                                              "hang ur_eat_memory"),
                                               "null-dereference ur_dereference_null"));
  EXPECT_GE(report()["stats"]["programs"], 2000);
  EXPECT_EQ(report()["stats"]["functions_ok"], 12);
  expect_nothing_left_behind();
}

TEST_F(UnrulyTarget, ForkedCopyDoesNotAnswerForTheProgram) {
  for (int i = 0; i < 3; ++i) {
    const ProgramResult result = binding.run("ur_fork(true)\nur_write_here()");
    ASSERT_THAT(result, Succeeds());
    EXPECT_THAT(result.calls.back().numbers, ElementsAre(1));
  }
}

TEST_F(UnrulyTarget, FloodNeitherForgesNorHidesAReport) {
  EXPECT_THAT(binding.run("ur_flood(true)\nur_dereference_null(true)"),
              HasFinding("null-dereference", "ur_dereference_null"));
}

TEST_F(UnrulyTarget, ClosingTheDescriptorThatItIsGivenIsNoFinding) {
  EXPECT_THAT(binding.run("ur_close(2)\nur_close(3)\nur_close(4)\nur_close(5)\nur_close(7)"),
              Succeeds());
}

TEST_F(UnrulyTarget, CannotChangeFilesOutsideItsScratchFolder) {
  if (!can_confine()) GTEST_SKIP() << "this kernel has no Landlock";
  const fs::path old = saved("victim/old", "precious");
  setenv("UNRULY_FOLDER", old.parent_path().c_str(), 1);
  const ProgramResult result = binding.run("ur_vandalise()\nur_write_here()");
  unsetenv("UNRULY_FOLDER");
  ASSERT_THAT(result, Succeeds());
  EXPECT_THAT(result.calls[0].numbers, ElementsAre(0));
  EXPECT_THAT(result.calls[1].numbers, ElementsAre(1));
  EXPECT_EQ(read_file(old), "precious");
}

TEST_F(UnrulyTarget, FailureWhileItLoadsIsBadInput) {
  for (const auto& [what, cause] : {std::pair("crash", "dereferences a null pointer"),
                                    {"throw", "'std::runtime_error'"},
                                    {"exit", "a constructor exits"}}) {
    const CommandResult result = run_command(
        Arguments{"/usr/bin/env", std::string("UNRULY_AT_LOAD=") + what} + command_for(unruly));
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_THAT(result.errors,
                HasSubstr("libunruly-correct.so: the process ends while it loads: "));
    EXPECT_THAT(result.errors, HasSubstr(cause));
  }
}

TEST_F(UnrulyTarget, NoProcessOutlivesAKilledSupervisor) {
  Process run = start(unruly + Arguments{"--only", "ur_detach", "--skip", "ur_{eat_memory,flood}"});
  wait_until([&] { return !programs_below(out / "corpus").empty(); });
  kill(run.id(), SIGKILL);
  run.wait();
  expect_nothing_left_behind();
}

}  // namespace
}  // namespace bindsan
