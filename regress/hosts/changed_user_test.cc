// Hosts that start as root and become another user, as servers do.
#include <gmock/gmock.h>

#include "regress/hosts/watched_run.h"

namespace bindsan {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kDoubleRelease = "double-release sh_box_release host";

WatchedRun watched(const Arguments& command) {
  return {{"--profile", BINDSAN_HOST_SOURCES "/shelf.toml", "--lib", BINDSAN_HOSTS "/libshelf.so"},
          command};
}

WatchedRun scenarios(const Arguments& names) {
  return watched(Arguments{BINDSAN_HOSTS "/shelf-host"} + names);
}

class WatchChangedUser : public testing::Test {
 protected:
  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "only root can become another user";
  }
};

TEST_F(WatchChangedUser, HasItsFindingWheneverItChanges) {
  for (const Arguments& steps :
       std::vector<Arguments>{{"correct", "become_nobody", "double_release"},
                              {"become_nobody", "double_release"},
                              {"correct", "become_nobody", "close_descriptors", "double_release"},
                              {"correct", "become_nobody", "double_release_in_child"}}) {
    const WatchedRun run = scenarios(steps);
    ASSERT_THAT(run.labels(), ElementsAre(kDoubleRelease)) << run.errors;
    EXPECT_THAT(run.findings.front().stack("created").functions, Contains("make_box"));
    EXPECT_EQ(run.exit_code, 1);
  }
}

TEST_F(WatchChangedUser, PassesIfItIsCorrect) {
  const WatchedRun run = scenarios({"become_nobody", "correct"});
  EXPECT_EQ(run.exit_code, 0) << run.errors;
  EXPECT_EQ(run.calls, scenarios({"correct"}).calls);
}

TEST_F(WatchChangedUser, DoesNotPassIfItStartsAProgram) {
  for (const char* start : {"exec_in_child", "spawn"}) {
    const WatchedRun run = scenarios({"correct", "become_nobody", start});
    EXPECT_THAT(run.errors,
                ContainsRegex("process [0-9]+ \\(shelf-host\\), as user 65534, started a "
                              "child program that could not be watched"));
    EXPECT_EQ(run.output, "1 2 3 4 5\n");
    EXPECT_EQ(run.exit_code, 2);
  }
}

TEST_F(WatchChangedUser, KeepsItsFindingsBesideAnUnwatchedProgram) {
  const WatchedRun run = scenarios({"become_nobody", "spawn", "double_release"});
  EXPECT_THAT(run.labels(), ElementsAre(kDoubleRelease));
  EXPECT_THAT(run.errors, HasSubstr("could not be watched"));
  EXPECT_EQ(run.exit_code, 1);
}

TEST_F(WatchChangedUser, DoesNotPassIfItHasMoreChildrenThanThereAreJournals) {
  const WatchedRun run = scenarios({"become_nobody", "correct_in_many_children"});
  EXPECT_THAT(run.errors, HasSubstr("as user 65534, made calls that could not be watched"));
  EXPECT_EQ(run.exit_code, 2);
}

TEST(WatchSameUser, StartsProgramsWithoutAWord) {
  const WatchedRun run = scenarios({"correct", "exec_in_child", "spawn"});
  EXPECT_EQ(run.output, "1 2 3 4 5\n1 2 3 4 5\n");
  EXPECT_THAT(run.errors, Not(HasSubstr("could not be watched")));
  EXPECT_EQ(run.exit_code, 0);
}

TEST(WatchSameUser, KeepsTheSessionFolderToItself) {
  EXPECT_EQ(watched({"sh", "-c", "stat -c %a \"$BINDSAN_WATCH_FOLDER\""}).output, "700\n");
}

}  // namespace
}  // namespace bindsan
