// --source, from the command line to the findings.
#include "regress/command_line.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Its names say nothing, so the header alone leaves grid_fill out.
constexpr const char* kHeader = R"(
  extern "C" {
  struct grid;
  grid* grid_new(void);
  void grid_free(grid* g);
  void grid_fill(grid* g, const int* p, unsigned char a, unsigned char b);
  int grid_area(const short* sides, int count);
  }
)";

constexpr const char* kSource = R"(
  #include <stdlib.h>
  struct grid { unsigned sum; };
  extern "C" {
  grid* grid_new(void) { return (grid*)calloc(1, sizeof(grid)); }
  void grid_free(grid* g) { free(g); }
  void grid_fill(grid* g, const int* p, unsigned char a, unsigned char b) {
    for (int i = 0; i < a * b; ++i) g->sum += p[i];
  }
  int grid_area(const short* sides, int count) { return sides[0] * sides[1]; }
  }
)";

class SourceOption : public CommandLine {
 protected:
  Arguments grid = built_target(kHeader, kSource);
  fs::path source = folder.path() / "mine.cc";
};

TEST_F(SourceOption, ReachesMoreAndStillFindsTheBug) {
  EXPECT_THAT(bindsan(Arguments{"scan"} + grid).output, HasSubstr("skip  grid_fill"));
  const Arguments with_source = grid + Arguments{"--source", source};
  EXPECT_EQ(fuzz(with_source).exit_code, 1);
  EXPECT_THAT(findings(), ElementsAre("buffer-overflow grid_area"));
  EXPECT_THAT(report()["stats"]["succeeded"].dump(), HasSubstr("grid_fill"));

  const fs::path program =
      saved("fill.bsan", "bindsan 1\nh0 = grid_new()\ngrid_fill(h0, [1], 2, 3)\n");
  EXPECT_EQ(bindsan(Arguments{"replay", "--out", out, program} + with_source).exit_code, 0);
}

TEST_F(SourceOption, SaysWhatItCouldNotUse) {
  const auto scan = [&](const Arguments& more) { return bindsan(Arguments{"scan"} + grid + more); };
  const CommandResult unrelated =
      scan({"--source", saved("other/x.c", "int x(void) { return 0; }")});
  EXPECT_EQ(unrelated.exit_code, 2);
  EXPECT_THAT(unrelated.errors, HasSubstr("x.c: defines none of the functions"));

  saved("part/a.c", "void grid_free(void* g) {}");
  const CommandResult partial = scan({"--source", saved("part/b.c", "no C").parent_path()});
  EXPECT_EQ(partial.exit_code, 0);
  EXPECT_THAT(partial.errors, HasSubstr("b.c does not parse"));
  EXPECT_THAT(partial.errors, HasSubstr("defines only 1 of 4 functions"));

  const CommandResult both = scan({"--source", source, "--profile", "tensors"});
  EXPECT_EQ(both.exit_code, 2);
  EXPECT_THAT(both.errors, HasSubstr("cannot be used with --profile"));
}

}  // namespace
}  // namespace bindsan
