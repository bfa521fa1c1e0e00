// The user's own files, and the mutation of files and strings.
#include "regress/command_line.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kGridHeader = R"(
    #include <stddef.h>
    extern "C" {
    struct grid;
    grid* grid_load(const char* path);
    grid* grid_parse(const void* data, size_t size);
    int grid_save(const grid* g, const char* path);
    int grid_compute(const grid* g);
    void grid_free(grid* g);
    })";

// It loads a grid with no rows, and divides by them only when it is run.
constexpr const char* kGridSource = R"(
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    struct grid { char mark[8]; int cells, rows; };
    extern "C" {
    grid* grid_parse(const void* data, size_t size) {
      if (size < sizeof(grid) || memcmp(data, "GRID\0\1\2\3", 8) != 0) return nullptr;
      return (grid*)memcpy(malloc(sizeof(grid)), data, sizeof(grid));
    }
    grid* grid_load(const char* path) {
      char bytes[64];
      FILE* file = fopen(path, "rb");
      if (!file) return nullptr;
      const size_t size = fread(bytes, 1, sizeof bytes, file);
      fclose(file);
      return grid_parse(bytes, size);
    }
    int grid_save(const grid*, const char* path) {
      if (FILE* file = fopen(path, "wb")) fclose(file);
      return 0;
    }
    int grid_compute(const grid* g) { return (unsigned)g->cells / (unsigned)g->rows; }
    void grid_free(grid* g) { free(g); }
    })";

const std::string kGrid("GRID\0\1\2\3\6\0\0\0\2\0\0\0", 16);

class Files : public CommandLine {
 protected:
  Arguments grid() const { return built_target(kGridHeader, kGridSource, kFuzzingFlags); }

  CommandResult replay(const Arguments& arguments) const {
    return bindsan(Arguments{"replay", "--out", folder.path() / "replayed"} + arguments);
  }

  CommandResult run_reproducer() const {
    const fs::path program = folder.path() / "reproducer";
    const CommandResult built = run_command(
        {toolchain_folder() / "bin/clang++", "-std=c++20", "-fsanitize=address", "-fuse-ld=lld",
         "-I", folder.path(), out / report()["findings"][0].value("reproducer", ""),
         folder.path() / "libmine.so", "-o", program});
    EXPECT_EQ(built.exit_code, 0) << built.errors;
    return run_command({program});
  }

  void expect_division_is_found_from(const std::string& bytes, const char* skipped) {
    const Arguments target = grid() + Arguments{"--profile", saved("grid.toml", R"(
        rules = [{ function = "grid_{load,parse}", failure = 0 }, { param = "path", as = "file" },
                 { param = "data", length = "size" }]
        handles.grid.release = "grid_free")")};
    const fs::path model = saved("my models/a \"grid\".bin", bytes);
    const fs::file_time_type written = fs::last_write_time(model);
    fuzz(target + Arguments{"--file", model.parent_path(), "--jobs", "1", "--skip", skipped},
         "5000");
    ASSERT_THAT(findings(), ElementsAre("arithmetic-fault grid_compute"));
    EXPECT_EQ(read_file(model), bytes);
    EXPECT_EQ(fs::last_write_time(model), written);

    fs::remove(model);
    EXPECT_THAT(replay(target + Arguments{out / "findings"}).output, HasSubstr("arithmetic-fault"));
    EXPECT_THAT(run_reproducer().errors, HasSubstr("FPE"));
  }
};

TEST_F(Files, MutantThatLoadsIsRunAndItsFindingNeedsNoOriginal) {
  expect_division_is_found_from(kGrid, /*skipped=*/"grid_parse");
}

TEST_F(Files, LargeOneIsKeptBesideItsFindingAndPassedAsBytes) {
  expect_division_is_found_from(kGrid + std::string(70'000, 'w'), /*skipped=*/"grid_load");
  EXPECT_LT(fs::file_size(out / kReportFile), 70'000);
}

TEST_F(Files, ProgramNamesOne) {
  const Arguments target = grid() + Arguments{"--file", saved("my.grid", kGrid)};
  const auto run = [&](const char* file) {
    return replay(target + Arguments{saved(
                               "p.bsan", fmt::format("g = grid_load({})\ngrid_compute(g)", file))});
  };
  EXPECT_EQ(run("file(my.grid)").exit_code, 0);
  EXPECT_THAT(run(R"(file("my.grid", 12, 1, "\x00"))").output, HasSubstr("arithmetic-fault"));
  EXPECT_THAT(run("file(my.gird)").errors, HasSubstr("no file 'my.gird' (did you mean my.grid?)"));
  EXPECT_THAT(run(R"(file("my.grid", 12, 5, ""))").errors, HasSubstr("inside the file"));
  EXPECT_THAT(run(R"(file("../up", "a"))").errors, HasSubstr("without a folder"));
}

TEST_F(Files, ThatCannotBeUsedAreRefusedOrNamed) {
  const Arguments adder =
      built_target("extern \"C\" int add(int a);", "extern \"C\" int add(int a) { return a; }");
  const auto errors_with = [&](const fs::path& file) {
    const CommandResult result = fuzz(adder + Arguments{"--file", file}, "10");
    EXPECT_EQ(result.exit_code, 2);
    return result.errors;
  };
  EXPECT_THAT(errors_with(saved("data", "a")), HasSubstr("takes a path, bytes or text"));
  EXPECT_THAT(errors_with(folder.path() / "absent"), HasSubstr("absent"));
  EXPECT_THAT(errors_with(saved("none/.hidden", "a").parent_path()), HasSubstr("has no files"));
  fs::resize_file(saved("huge", ""), size_t{1} << 30);
  EXPECT_THAT(errors_with(folder.path() / "huge"), HasSubstr("limit"));

  const std::string warnings =
      fuzz(grid() + Arguments{"--file", saved("good", kGrid), "--file", saved("bad", "?"), "--skip",
                              "grid_{save,parse,compute}", "--jobs", "1"},
           "300")
          .errors;
  EXPECT_THAT(warnings, HasSubstr("no function has accepted bad"));
  EXPECT_THAT(warnings, Not(HasSubstr("accepted good")));
}

TEST_F(Files, StringOfTheCorpusIsMutatedTowardsWhatItIsComparedWith) {
  const Arguments parser = built_target("extern \"C\" int parse(const char* text);", R"(
      #include <stdlib.h>
      #include <string.h>
      extern "C" int parse(const char* text) {
        if (strncmp(text, "tree kind=", 10) == 0 && strcmp(text + 10, "q-7 z!x") == 0) abort();
        return 0;
      })",
                                        kFuzzingFlags);
  write_file(out / "corpus/seed.bsan", R"(parse("tree kind=plain"))");
  fuzz(parser + Arguments{"--jobs", "1"}, "30000");
  EXPECT_THAT(findings(), ElementsAre("abort parse"));
}

}  // namespace
}  // namespace bindsan
