#include <gmock/gmock.h>

#include <csignal>

#include "regress/hosts/watched_run.h"

namespace bindsan {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAre;

constexpr const char* kHost = BINDSAN_HOSTS "/shelf-host";
constexpr const char* kShelf = BINDSAN_HOSTS "/libshelf.so";

Arguments shelf(const Arguments& options = {}) {
  return Arguments{"--profile", BINDSAN_HOST_SOURCES "/shelf.toml", "--lib", kShelf} + options;
}

// `script` has the host as $0.
Arguments shell(const std::string& script) { return {"sh", "-c", script, kHost}; }

struct Mistake {
  const char* scenario;
  const char* finding;
};

class WatchMistake : public testing::TestWithParam<Mistake> {};

TEST_P(WatchMistake, IsTheOneFinding) {
  const WatchedRun run(shelf(), {kHost, GetParam().scenario});
  EXPECT_THAT(run.labels(), ElementsAre(GetParam().finding)) << run.errors;
  EXPECT_EQ(run.exit_code, 1);
}

INSTANTIATE_TEST_SUITE_P(Shelf, WatchMistake,
                         testing::ValuesIn(std::vector<Mistake>{
                             {"double_release", "double-release sh_box_release host"},
                             {"double_release_in_child", "double-release sh_box_release host"},
                             {"double_release_by_table", "double-release release_box host"},
                             {"double_release_from_pool", "double-release sh_ticket_release host"},
                             {"double_release_of_shared", "double-release sh_lamp_release host"},
                             {"release_of_consumed", "double-release sh_box_release host"},
                             {"use_on_the_stack", "use-after-release sh_box_weigh host"},
                             {"use_in_array", "use-after-release sh_box_total host"},
                             {"use_after_failed_output", "use-after-release sh_box_content host"},
                             {"borrowed_release", "borrowed-release sh_box_release host"},
                             {"stack_release", "stack-release sh_box_release host"},
                             {"wrong_type", "wrong-handle-type sh_shelf_box host"},
                             {"release_during_call", "release-during-call sh_box_release host"},
                             {"parent_before_cursor",
                              "parent-released-first sh_shelf_release host"},
                             {"parent_before_use", "parent-released-first sh_box_content host"},
                             {"garbage_string", "garbage-pointer sh_shelf_new host"},
                             {"garbage_handle", "garbage-pointer sh_shelf_new host"}}),
                         [](const auto& test) { return test.param.scenario; });

TEST(Watch, SaysWhereAndOnWhichThreadsAHandleWasMadeReleasedAndMisused) {
  const WatchedRun run(shelf(), {kHost, "double_release"});
  ASSERT_EQ(run.findings.size(), 1);
  const ReportedFinding& finding = run.findings.front();
  EXPECT_THAT(finding.stack("created").functions,
              ElementsAre("make_box", "released_box", "double_release", "main"));
  EXPECT_THAT(finding.stack("released").functions, Contains("dispose"));
  EXPECT_THAT(finding.stack("released").thread, HasSubstr("(main)"));
  EXPECT_THAT(finding.stack("misused").functions, Contains("finalize"));
  EXPECT_THAT(finding.stack("misused").thread, Not(HasSubstr("(main)")));
  EXPECT_EQ(WatchedRun(shelf(), {kHost, "correct", "double_release"}).findings.at(0).id,
            finding.id);
}

TEST(Watch, AHeldAddressIsStillAccusedAfterCallsOutsideTheModel) {
  EXPECT_THAT(WatchedRun(shelf(), {kHost, "correct_oddities", "double_release"}).labels(),
              ElementsAre("double-release sh_box_release host"));
}

TEST(Watch, CorrectHostHasNoFindingAndNoLiveHandle) {
  const WatchedRun run(shelf({"--leaks"}), {kHost, "correct", "correct_oddities",
                                            "correct_output_at_end_of_memory", "correct"});
  EXPECT_THAT(run.labels(), IsEmpty());
  EXPECT_EQ(run.exit_code, 0) << run.errors;
}

TEST(Watch, AForgottenLoanIsNotTakenForItsParent) {
  EXPECT_EQ(WatchedRun(shelf({"--quarantine", "1024"}), {kHost, "correct_long_loan"}).exit_code, 0);
}

TEST(Watch, CorrectThreadsHaveNoFindingOverTenMillionCalls) {
  // With a short quarantine, addresses come back all the time.
  const WatchedRun run(shelf({"--leaks", "--quarantine", "256"}), {kHost, "correct_threads"});
  EXPECT_THAT(run.labels(), IsEmpty());
  EXPECT_EQ(run.exit_code, 0) << run.errors;
  EXPECT_GE(run.calls, 10'000'000);
}

TEST(Watch, HandlesAliveAtExitAreFindingsOnlyOnRequest) {
  const WatchedRun summary(shelf(), {kHost, "leak"});
  EXPECT_EQ(summary.exit_code, 0);
  EXPECT_THAT(summary.errors,
              AllOf(HasSubstr("4 handles alive at exit, from 2 places"), HasSubstr("make_box")));
  const WatchedRun strict(shelf({"--leaks"}), {kHost, "leak"});
  ASSERT_THAT(strict.labels(),
              ElementsAre("handle-leak sh_box_new host", "handle-leak sh_shelf_new host"));
  EXPECT_THAT(strict.findings.front().summary, HasSubstr("3 handles"));
}

TEST(Watch, ShowsTheLastCallsOfAProcessThatDies) {
  const WatchedRun run(shelf(), {kHost, "crash"});
  EXPECT_EQ(run.exit_code, 128 + SIGSEGV);
  EXPECT_THAT(run.errors, ContainsRegex("sh_box_new\\(7\\) = 0x.*sh_box_crash.*did not return"));
  EXPECT_THAT(WatchedRun(shelf(), shell("\"$0\" crash; true")).errors, HasSubstr("did not return"));
}

TEST(Watch, FollowsChildProcesses) {
  EXPECT_THAT(
      WatchedRun(shelf(), shell("\"$0\" wrong_type & \"$0\" double_release; wait")).labels(),
      UnorderedElementsAre("wrong-handle-type sh_shelf_box host",
                           "double-release sh_box_release host"));
}

TEST(Watch, PassesInputOutputAndStatusThrough) {
  const TemporaryFolder out;
  const CommandResult run = run_command(
      Arguments{"/bin/sh", "-c", "echo text | \"$@\"", "sh", BINDSAN_EXECUTABLE, "watch"} +
      shelf({"--out", out.path(), "--"}) + shell("\"$0\" correct; cat; echo problem >&2; exit 7"));
  EXPECT_EQ(run.output, "text\n");
  EXPECT_THAT(run.errors, HasSubstr("problem\n"));
  EXPECT_EQ(run.exit_code, 7);
}

TEST(Watch, PassesSignalsOn) {
  const WatchedRun run(shelf(),
                       shell("trap 'kill $!; exit 9' TERM; sleep 60 & (kill -TERM $PPID); wait"));
  EXPECT_EQ(run.exit_code, 9);
}

TEST(Watch, ARunThatTestedNothingIsBadInput) {
  const WatchedRun idle(shelf(), {"true"});
  EXPECT_EQ(idle.exit_code, 2);
  EXPECT_THAT(idle.errors, HasSubstr("nothing was tested"));
  const WatchedRun missing(shelf(), {"no-such-program"});
  EXPECT_EQ(missing.exit_code, 2);
  EXPECT_THAT(missing.errors, HasSubstr("no-such-program: cannot be run"));
}

TEST(Watch, FindsACopyOfTheLibraryInAFolderWithASpace) {
  const TemporaryFolder temporary;
  const fs::path copy = temporary.path() / "with space" / "libshelf.so.1";
  write_file(copy, read_file(kShelf));
  const WatchedRun run({"--profile", BINDSAN_HOST_SOURCES "/shelf.toml", "--lib", copy},
                       {kHost, "double_release"});
  EXPECT_THAT(run.labels(), ElementsAre("double-release sh_box_release host"));
}

TEST(Watch, SavesTheCallsBehindAFindingAsAProgramThatReplays) {
  const WatchedRun run(shelf({"--record"}), {kHost, "correct", "double_release"});
  const fs::path program = run.out.path() / run.findings.at(0).program;
  EXPECT_THAT(read_file(program), testing::EndsWith("b0 = sh_box_new(7)\nsh_box_release(b0)\n"
                                                    "misuse finalizer sh_box_release(b0)\n"));
  const CommandResult replay = run_command(Arguments{BINDSAN_EXECUTABLE, "replay"} +
                                           shelf({"--out", run.out.path() / "again", program}));
  EXPECT_THAT(replay.output, HasSubstr("double-free")) << replay.errors;
}

TEST(Watch, SavesARunAsSeedsThatReplayCleanly) {
  const WatchedRun run(shelf({"--record"}), {kHost, "correct"});
  EXPECT_THAT(run.seeds(),
              ContainsRegex("b., b. = sh_box_split\\(b0, 2\\)\nsh_box_total\\(\\[b., b.]\\)"));
  const CommandResult replay =
      run_command(Arguments{BINDSAN_EXECUTABLE, "replay"} +
                  shelf({"--out", run.out.path() / "again", run.out.path() / "corpus"}));
  EXPECT_EQ(replay.exit_code, 0) << replay.output << replay.errors;
}

}  // namespace
}  // namespace bindsan
