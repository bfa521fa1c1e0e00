// Whatever ends a campaign, nothing that it has saved is lost.
#include <sys/wait.h>

#include <fmt/format.h>

#include "harness/support/random.h"
#include "regress/background.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Interruption : public InBackground {
 protected:
  void wait_for_finding() const {
    wait_until([&] { return !programs_below(out / "findings").empty(); });
  }

  // A program that is cut short would not be read, or would be under another name.
  void expect_folder_resumes() const {
    for (const fs::path& entry : programs_below(out / "corpus")) {
      EXPECT_EQ(entry.stem(), fmt::format("{:016x}", hash_text(read_file(entry))));
    }
    const CommandResult resumed = fuzz(faulty, "1");
    EXPECT_THAT(resumed.errors, Not(HasSubstr("skipping")));
    EXPECT_THAT(findings(), ElementsAre("buffer-overflow mica_tensor_read"));
    EXPECT_THAT(list_files(out, ".bindsan-partial"), testing::IsEmpty());
  }

  const Arguments faulty = target("status", "counts_elements");
};

TEST_F(Interruption, CtrlCAndSigtermFinishTheReport) {
  for (const int signal : {SIGINT, SIGTERM}) {
    fs::remove_all(out);
    Process run = start(faulty);
    wait_for_finding();
    kill(run.id(), signal);
    const int status = run.wait();
    EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == 1) << status;
    EXPECT_THAT(findings(), ElementsAre("buffer-overflow mica_tensor_read"));
    expect_nothing_left_behind();
  }
}

TEST_F(Interruption, FiftyKillsLoseNoSavedFinding) {
  Random random(1);
  std::vector<fs::path> saved_so_far;
  for (int kills = 0; kills < 50; ++kills) {
    Process run = start(faulty + Arguments{"--jobs", "1"});
    if (kills == 10) wait_for_finding();
    std::this_thread::sleep_for(std::chrono::milliseconds(random.below(400)));
    kill(run.id(), SIGKILL);
    run.wait();
    const std::vector<fs::path> now = programs_below(out);
    ASSERT_TRUE(std::ranges::includes(now, saved_so_far));
    saved_so_far = now;
    if (fs::exists(out / "findings.json")) ASSERT_EQ(findings().size(), 1);
  }
  wait_until([&] { return !has_workers(); });
  expect_folder_resumes();
}

TEST_F(Interruption, ShortRunStillRerunsEverySavedFinding) {
  fuzz(faulty);
  const std::string clean = read_file(programs_below(out / "corpus").front());
  for (int i = 0; i < 50; ++i)
    write_file(out / fmt::format("findings/0000000000{:02}.bsan", i), clean);
  EXPECT_EQ(fuzz(faulty + Arguments{"--time", "0.001"}, "1").exit_code, 1);
}

TEST_F(Interruption, SecondRunOnAFolderIsRefusedAndHarmless) {
  Process first = start(faulty);
  wait_for_finding();
  const CommandResult second = fuzz(target("status", "correct"));
  EXPECT_EQ(second.exit_code, 2);
  EXPECT_THAT(second.errors, HasSubstr("another bindsan is using this output folder"));
  kill(first.id(), SIGTERM);
  first.wait();
  expect_folder_resumes();
}

TEST_F(Interruption, FullDiskIsAnErrorAndLeavesWholeFiles) {
  const Arguments own_mounts = {"/usr/bin/env", "unshare", "--map-root-user",
                                "--mount",      "sh",      "-c"};
  const std::string mount = R"(mkdir -p "$0" && mount -t tmpfs -o size=64k none "$0")";
  const fs::path disk = folder.path() / "disk";
  if (run_command(own_mounts + Arguments{mount, disk}).exit_code != 0) {
    GTEST_SKIP() << "this user cannot mount a small file system";
  }
  fuzz(faulty);
  fs::remove_all(out / "corpus");
  const std::string run_and_keep =
      mount +
      R"( && kept=$1 && shift && cp -r "$kept/findings" "$0" && { "$@"; status=$?; cp -r "$0"/* "$kept"; exit $status; })";
  const CommandResult result = run_command(
      own_mounts + Arguments{run_and_keep, disk, out, kBindsan, "fuzz", "--out", disk} + faulty);
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.errors, HasSubstr("cannot write: No space left on device"));
  expect_folder_resumes();
}

}  // namespace
}  // namespace bindsan
