#include <gmock/gmock.h>

#include "regress/hosts/slab_runs.h"

namespace bindsan {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

WatchedRun stress(const std::string& scenario) {
  return {slab({"--stress"}), dotnet_slab_host(scenario)};
}

void expect_pass(const WatchedRun& run, const std::string& output) {
  EXPECT_THAT(run.labels(), IsEmpty());
  EXPECT_EQ(run.exit_code, 0) << run.errors;
  EXPECT_EQ(run.output, output);
}

TEST(WatchStress, ListsEachCarelessMethodOnceAndTheProgramGoesOn) {
  const WatchedRun run = stress("Careless");
  ASSERT_THAT(run.labels(), ElementsAre("release-during-call slab_sum host",
                                        "release-during-call slab_sum_with host"))
      << run.errors;
  EXPECT_EQ(run.output, "3\n4\n11\n");
  const nlohmann::json& finding = run.report.at("findings").at(0);
  EXPECT_EQ(mark_of(finding), "careless");
  EXPECT_THAT(finding.at("fix"), HasSubstr("In Slab.CarelessSum, call GC.KeepAlive"));
  EXPECT_THAT(run.findings[0].stack("in use").functions, Contains("Program::Careless"));
  EXPECT_THAT(run.findings[0].stack("released").functions, Contains("Slab::Finalize"));
}

TEST(WatchStress, HoldsBackAHandleFromOutsideTheModelToo) {
  const WatchedRun run = stress("CarelessWithUnmodelled");
  EXPECT_THAT(run.labels(), ElementsAre("release-during-call slab_sum host")) << run.errors;
  EXPECT_EQ(run.output, "3\n");
}

TEST(WatchStress, NamesTheTestEvenOnAnotherThread) {
  const WatchedRun run = stress("CarelessTest");
  EXPECT_EQ(run.report.at("findings").at(0).at("test_name"), "Program.CarelessTest");
}

// One of its imports forbids managed code within the call.
TEST(WatchStress, AccusesNoWrapperWithKeepAliveOrASafeHandle) {
  const WatchedRun run = stress("Careful");
  expect_pass(run, "60000\n");
  // Of some 15,000 calls that could have had one.
  EXPECT_THAT(run.errors, ContainsRegex("collected inside [0-9]{1,2} calls"));
}

TEST(WatchStress, MakesTheReleasesThatItHasHeldBack) { expect_pass(stress("Patient"), "0\n"); }

TEST(WatchStress, DoesNotWaitForAFinalizerThatWaitsForTheCall) {
  const WatchedRun run = stress("Locked");
  expect_pass(run, "12\n");
  EXPECT_THAT(run.errors, HasSubstr("a finalizer was blocked"));
}

TEST(WatchStress, FindsAKeptArrayThatIsUnpinned) {
  const WatchedRun run = stress("Unpinned");
  ASSERT_THAT(run.labels(), ElementsAre("unpinned-array slab_over host")) << run.errors;
  EXPECT_EQ(mark_of(run.report.at("findings").at(0)), "unpinned");
}

TEST(WatchStress, AccusesNoArrayThatIsPinnedUntilItsDeleterRuns) {
  expect_pass(stress("Pinned"), "12\n");
}

TEST(WatchStress, FindsADelegateThatIsCalledAfterItWasCollected) {
  const WatchedRun run = stress("DroppedListener");
  ASSERT_THAT(run.labels(), ElementsAre("collected-delegate slab_set_listener host")) << run.errors;
  EXPECT_EQ(mark_of(run.report.at("findings").at(0)), "listener");
  EXPECT_EQ(run.output, "done\n");
  expect_pass(stress("KeptListener"), "heard 3\n");
}

TEST(WatchStress, IsNoPassForAWrapperThatIsBuiltForDebugging) {
  const std::string library = BINDSAN_HOSTS "/libplain-raw_handles.so";
  const std::string profile = BINDSAN_HOST_SOURCES "/../specimen/specimen.toml";
  const WatchedRun run(
      {"--stress", "--profile", profile, "--lib", library},
      dotnet_host("dotnet/Host.csproj", "Debug") + Arguments{library, "custom_module"});
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_THAT(run.errors, HasSubstr("Host is not optimised"));
}

TEST(WatchStress, IsNoPassForAHostThatIsNotDotNet) {
  // Which compiles the agent, wherever dotnet is.
  stress("KeptListener");
  const WatchedRun run(slab({"--stress"}), {BINDSAN_HOSTS "/slab-host", "share"});
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_THAT(run.errors, HasSubstr("--stress met no call"));
}

}  // namespace
}  // namespace bindsan
