// The lines and branches that a run reports.
#include "regress/command_line.h"

namespace bindsan {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kHeader = R"(extern "C" { int steer(bool throws); void crash(bool does); })";

constexpr const char* kSource = R"(#include <stdexcept>
volatile int zero, sink;
extern "C" int steer(bool throws) {
  if (zero != 0)
    sink = 5;  // </script> never
  try {
    if (throws)
      throw std::runtime_error("eight");
    sink = 9;
  } catch (const std::logic_error&) {
    sink = 11;
  } catch (...) {
    sink = 13;
  }
  return 0;
}
extern "C" void crash(bool does) {
  if (does)
    sink = *(int*)(long)zero;
})";

class LineCoverageReport : public CommandLine, public testing::WithParamInterface<const char*> {};

TEST_P(LineCoverageReport, SaysWhatHasRunAndWhatHasNot) {
  const CommandResult result =
      fuzz(built_target(kHeader, kSource, kFuzzingFlags + Arguments{GetParam()}) +
               Arguments{"--jobs", "1"},
           "300");
  const std::string lcov = read_file(out / "coverage.lcov");
  EXPECT_THAT(lcov, AllOf(HasSubstr("/mine.cc\n"), Not(HasSubstr("stdexcept"))));
  for (const int line : {4, 7, 8, 9, 13, 18, 19})
    EXPECT_THAT(lcov, HasSubstr(fmt::format("\nDA:{},1\n", line)));
  for (const int line : {5, 11}) EXPECT_THAT(lcov, HasSubstr(fmt::format("\nDA:{},0\n", line)));
  EXPECT_THAT(lcov, HasSubstr("BRDA:18,0,0,1\nBRDA:18,0,1,1\n"));
  EXPECT_THAT(lcov, testing::ContainsRegex("BRDA:4,0,0,(0\nBRDA:4,0,1,1|1\nBRDA:4,0,1,0)\n"));
  // A sanitizer's checks are no branches.
  EXPECT_THAT(lcov, Not(HasSubstr("BRDA:19,")));
  EXPECT_THAT(result.output, HasSubstr(fmt::format("Coverage: {} of ",
                                                   report()["coverage"].value("lines_run", 0))));
  EXPECT_THAT(read_file(out / kPageFile), HasSubstr(R"(// \u003c/script> never)"));
}

INSTANTIATE_TEST_SUITE_P(Optimised, LineCoverageReport, testing::Values("-O0", "-O1"));

TEST_F(CommandLine, LibraryWithoutCountersHasNoCoverage) {
  write_file(out / "coverage.lcov", "of an earlier run");
  fuzz(built_target(kHeader, kSource, {"-g"}) + Arguments{"--only", "steer"}, "50");
  EXPECT_FALSE(report().contains("coverage"));
  EXPECT_FALSE(fs::exists(out / "coverage.lcov"));
}

}  // namespace
}  // namespace bindsan
