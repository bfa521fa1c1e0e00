// What a change breaks is not hidden by an old bug, a noisy output or a large number.
#include <fmt/format.h>

#include "regress/command_line.h"

namespace bindsan {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

class HiddenChange : public CommandLine {
 protected:
  // kChanged is a constant that tells the two builds apart.
  Arguments build(const std::string& declaration, const std::string& body, bool is_changed) const {
    const std::string header = "extern \"C\" " + declaration + ";\n";
    return built_target(header,
                        fmt::format(R"(
        #include <cassert>
        #include <cstdlib>
        #include <ctime>
        constexpr bool kChanged = {};
        void* volatile sink;
        [[gnu::noinline]] static double left(int n) {{ volatile int x = n; return n ? left(n) + x : 0; }}
        [[gnu::noinline]] static double right(int n) {{ volatile int x = n; return n ? right(n) * x : 0; }}
        {}{} {{
        {}
        }})",
                                    is_changed, header, declaration, body),
                        kFuzzingFlags + Arguments{"-w", "-O0"});
  }

  Arguments against_base(const std::string& declaration, const std::string& body) const {
    build(declaration, body, false);
    fs::rename(folder.path() / "libmine.so", base);
    return build(declaration, body, true) + Arguments{"--base", base};
  }

  std::vector<std::string> gate(const std::string& declaration, const std::string& body) const {
    fuzz(against_base(declaration, body) + Arguments{"--jobs", "1"}, "600");
    const auto found = findings();
    return {found.begin(), found.end()};
  }

  const fs::path base = folder.path() / "base.so";
};

TEST_F(HiddenChange, NewWriteBeforeAnOldRead) {
  EXPECT_THAT(gate("double run(int i)", R"(
      if (i != 2) return 0;
      auto* block = static_cast<volatile int*>(std::calloc(2, 4));
      if (kChanged) block[i] = 1;
      return block[i];)"),
              ElementsAre("buffer-overflow run"));
}

TEST_F(HiddenChange, SecondUnwrittenOutput) {
  EXPECT_THAT(gate("void run(int n, double* out_low, double* out_high)", R"(
      if (n != 0) *out_low = 1;
      if (n != 0 || !kChanged) *out_high = 2;)"),
              ElementsAre("unwritten-output run"));
}

TEST_F(HiddenChange, MendingOneOfTwoUnwrittenOutputsPasses) {
  EXPECT_THAT(gate("void run(int n, double* out_low, double* out_high)", R"(
      if (n != 0) *out_low = 1;
      if (n != 0 || kChanged) *out_high = 2;)"),
              IsEmpty());
}

TEST_F(HiddenChange, SecondRecursion) {
  EXPECT_THAT(
      gate("double run(int n)", "return n == -1 ? left(n) : kChanged && n == 2 ? right(n) : 0;"),
      ElementsAre("stack-overflow run"));
}

TEST_F(HiddenChange, OldLeakInTwoPiecesPasses) {
  EXPECT_THAT(gate("double run()", R"(
      sink = std::malloc(kChanged ? 16 : 32);
      if (kChanged) sink = std::malloc(16);
      sink = nullptr;
      return 0;)"),
              IsEmpty());
}

TEST_F(HiddenChange, ResultBesideATime) {
  EXPECT_THAT(gate("void run(int n, double* out_time, double* out_value)", R"(
      timespec now;
      clock_gettime(CLOCK_MONOTONIC, &now);
      *out_time = now.tv_nsec;
      *out_value = kChanged ? -n : n;)"),
              ElementsAre("changed-result run"));
}

TEST_F(HiddenChange, ResultThatLooksLikeAnErrorCode) {
  EXPECT_THAT(gate("int run(int n)", "return (n & 255) * (kChanged ? 3 : 2);"),
              ElementsAre("changed-result run"));
}

TEST_F(HiddenChange, NewRefusal) {
  EXPECT_THAT(gate("int run(int n)", "assert(!kChanged || n != 2); return n & 255;"),
              ElementsAre("changed-result run"));
}

TEST_F(HiddenChange, HangOnALargeNumber) {
  const Arguments target = against_base("double run(int n)", R"(
      for (volatile unsigned char i = 0; kChanged && n == 300 && i < n; i = i + 1) {}
      return 0;)");
  EXPECT_EQ(
      bindsan(Arguments{"replay", "--out", out, "--timeout", "0.5", saved("p.bsan", "run(300)")} +
              target)
          .exit_code,
      1);
  EXPECT_THAT(findings(), ElementsAre("hang run"));
}

TEST_F(HiddenChange, ReplayedResultOfALeakingCall) {
  const Arguments target =
      against_base("double run()", "sink = std::malloc(8); sink = nullptr; return kChanged;");
  bindsan(Arguments{"replay", "--out", out, saved("p.bsan", "run()")} + target);
  EXPECT_THAT(findings(), ElementsAre("changed-result run"));
}

TEST_F(HiddenChange, UnsetLocalAtTheTopOfTheStack) {
  fuzz(build("double run()", "volatile double unset; return unset;", true), "300");
  EXPECT_THAT(findings(), Contains("uninitialised-read run"));
}

TEST_F(HiddenChange, MergeDoesNotAcceptALineThatReadsTheSame) {
  const char* body = R"(
      if (n == 1)
        return *static_cast<volatile int*>(sink);
      if (kChanged && n == 2)
        return *static_cast<volatile int*>(sink);
      return 0;)";
  const Arguments baseline = {"--baseline", folder.path() / "baseline.json"};
  fuzz(build("double run(int n)", body, false), "500");
  bindsan(Arguments{"accept", "--out", out} + baseline);
  for (const Arguments& of_shard : {baseline, Arguments{}}) {
    fs::remove_all(out);
    ASSERT_EQ(fuzz(build("double run(int n)", body, true) + of_shard, "500").exit_code, 1);
    EXPECT_EQ(bindsan(Arguments{"merge", out, "--out", out} + baseline).exit_code, 1);
    EXPECT_THAT(new_findings(), ElementsAre("null-dereference run"));
  }
}

TEST_F(HiddenChange, FilesOfAFixedBugDoNotGoToAnother) {
  const char* body = R"(
      auto* block = static_cast<volatile char*>(std::calloc(8, 1));
      if (!kChanged && n == 1) block[8] = 1;
      if (kChanged && n == 2) block[9] = 1;
      std::free(const_cast<char*>(block));
      return 0;)";
  fuzz(build("double run(int n)", body, false), "500");
  const json fixed = report()["findings"][0];
  const CommandResult result = fuzz(build("double run(int n)", body, true), "500");
  EXPECT_NE(report()["findings"][0]["id"], fixed["id"]);
  EXPECT_THAT(read_file(out / fixed.value("program", "")), testing::HasSubstr("run(1)"));
  EXPECT_THAT(result.errors,
              testing::HasSubstr("1 observation of the last run did not show again"));
}

}  // namespace
}  // namespace bindsan
