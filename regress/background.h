// A fixture for tests that do something to a campaign while it runs.
#pragma once

#include <csignal>
#include <fstream>
#include <thread>

#include "regress/command_line.h"

namespace bindsan {

class InBackground : public CommandLine {
 protected:
  InBackground() { fs::create_directory(temporary); }

  // Each of its workers has `temporary` in its command line.
  Arguments command_for(const Arguments& options) const {
    return Arguments{
               "/usr/bin/env", "TMPDIR=" + temporary.string(), kBindsan, "fuzz", "--out", out} +
           options;
  }

  Process start(const Arguments& options) const {
    return Process({.arguments = command_for(options + Arguments{"--time", "500"}),
                    .descriptors = {-1, -1, -1}});
  }

  template <typename Condition>
  static void wait_until(Condition condition) {
    for (int polls = 0; polls < 10'000 && !condition(); ++polls) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    ASSERT_TRUE(condition());
  }

  static std::vector<fs::path> programs_below(const fs::path& path) {
    return fs::is_directory(path) ? list_files(path, ".bsan") : std::vector<fs::path>();
  }

  bool has_workers() const {
    for (const fs::directory_entry& process : fs::directory_iterator("/proc")) {
      std::string line;
      std::getline(std::ifstream(process.path() / "cmdline"), line);
      if (line.find(temporary) != std::string::npos) return true;
    }
    return false;
  }

  void expect_nothing_left_behind() const {
    wait_until([&] { return !has_workers(); });
    EXPECT_TRUE(fs::is_empty(temporary));
  }

  const fs::path temporary = folder.path() / "temporary";
};

}  // namespace bindsan
