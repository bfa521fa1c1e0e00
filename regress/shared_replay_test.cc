// Many programs are replayed in one process.
#include "regress/command_line.h"

namespace bindsan {
namespace {

using testing::HasSubstr;
using testing::UnorderedElementsAre;

TEST_F(CommandLine, ReplayInASharedProcessLosesNoFault) {
  const Arguments library = built_target(
      R"(extern "C" { void fine(); void push(); void crash(); void leak(); int unset(); void first(); })",
      R"(
      #include <stdlib.h>
      int ring[30], used, calls;
      void* volatile last;
      extern "C" {
      void fine() { ++calls; }
      void push() { ring[used++] = 1; }
      void crash() { abort(); }
      void leak() { last = malloc(8); }
      int unset() { int* block = (int*)malloc(4); int value = *block; free(block); return value; }
      void first() { if (calls == 0) abort(); }
      })");
  for (int i = 10; i < 50; ++i) saved(fmt::format("programs/{}.bsan", i).c_str(), "fine()\npush()");
  for (const char* name : {"crash", "leak", "unset"})
    saved(fmt::format("programs/{}.bsan", name).c_str(), fmt::format("{}()", name));
  saved("programs/49a.bsan", "# abort in first\nfirst()");
  const CommandResult result =
      bindsan(Arguments{"replay", "--out", out, folder.path() / "programs"} + library);
  EXPECT_THAT(result.output, HasSubstr("crash.bsan: abort in crash"));
  EXPECT_EQ(report()["stats"]["programs"], 44);
  EXPECT_THAT(findings(), UnorderedElementsAre("buffer-overflow push", "abort crash", "leak leak",
                                               "uninitialised-read unset", "abort first"));
}

}  // namespace
}  // namespace bindsan
