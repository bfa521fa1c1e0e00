#include "harness/scan/source/source_scan.h"

#include <gmock/gmock.h>

#include "harness/support/error.h"

namespace bindsan {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;

class SourceScan : public testing::Test {
 protected:
  fs::path write(const std::string& name, const std::string& text) const {
    write_file(folder_.path() / name, text);
    return folder_.path() / name;
  }

  static ScannedSources scan(const fs::path& path) { return scan_sources({path}, {}); }

  static std::string error_of(const fs::path& path) {
    try {
      scan(path);
    } catch (const InputError& error) {
      return error.what();
    }
    return "no error";
  }

  TemporaryFolder folder_;
};

TEST_F(SourceScan, BadInputNamesItsCause) {
  EXPECT_THAT(error_of(folder_.path() / "none.c"), HasSubstr("none.c"));
  EXPECT_THAT(error_of(folder_.path()), HasSubstr("holds no C or C++ source files"));
  EXPECT_THAT(error_of(write("a.txt", "")), HasSubstr("a.txt: not a C or C++ source file"));
  EXPECT_THAT(error_of(write("a.c", "int f() { return x; }")),
              AllOf(HasSubstr("a.c does not parse"), HasSubstr("undeclared identifier 'x'")));
  EXPECT_THAT(error_of(write("b.c", "#include <gone.h>")), HasSubstr("give its folder with -I"));
  for (const char* text : {"", "{}", "[1]", R"([{"file": "a.c"}])"}) {
    EXPECT_THAT(error_of(write("db.json", text)), HasSubstr("not a compilation database")) << text;
  }
}

TEST_F(SourceScan, AFileThatIsLeftOutIsNamedEveryTime) {
  write("good.c", "int f(void) { return 0; }");
  write("deeper/bad.cc", "int g() { return x; }");
  for (int run = 0; run < 2; ++run) {
    const ScannedSources scanned = scan(folder_.path());
    EXPECT_THAT(scanned.implementation.functions, ElementsAre(Key("f")));
    EXPECT_THAT(scanned.warnings, ElementsAre(HasSubstr("bad.cc does not parse")));
  }
}

TEST_F(SourceScan, TwoDefinitionsAreNoEvidence) {
  write("a.c", "int f(void) { return 0; }");
  write("mock.c", "int f(void) { return 1; }");
  const ScannedSources scanned = scan(folder_.path());
  EXPECT_THAT(scanned.implementation.functions, IsEmpty());
  EXPECT_THAT(scanned.warnings, ElementsAre(AllOf(HasSubstr("a.c:1"), HasSubstr("mock.c:1"))));
}

TEST_F(SourceScan, SeesAChangeInAnIncludedFile) {
  const fs::path source = write("a.c", "#include \"name.h\"\nint NAME(void) { return 0; }");
  write("name.h", "#define NAME f");
  EXPECT_THAT(scan(source).implementation.functions, ElementsAre(Key("f")));
  write("name.h", "#define NAME other");
  EXPECT_THAT(scan(source).implementation.functions, ElementsAre(Key("other")));
}

TEST_F(SourceScan, APrecompiledRuntimeChangesNoResult) {
  constexpr int kHeaders = 700;
  std::string includes;
  for (int i = 0; i < kHeaders; ++i) {
    includes += "#include \"" + write(fmt::format("runtime/{}.h", i), "").string() + "\"\n";
  }
  write("runtime/all.h", "#pragma once\nstruct Taken {};\n" + includes);
  write("runtime/0.h", "#define NAME f");
  write("own/a.cc", "#include \"../runtime/all.h\"\nextern \"C\" void NAME() {}");
  write("own/b.cc", "struct Taken { int x; };\nextern \"C\" void g() {}");
  const ScannedSources scanned = scan(folder_.path() / "own");
  EXPECT_THAT(scanned.implementation.functions, ElementsAre(Key("f"), Key("g")));
  EXPECT_THAT(scanned.warnings, IsEmpty());
  write("runtime/0.h", "#define NAME other");
  EXPECT_THAT(scan(folder_.path() / "own").implementation.functions,
              ElementsAre(Key("g"), Key("other")));
}

TEST_F(SourceScan, TakesOnlyTheLanguageFlagsOfADatabase) {
  write("my include/name.h", "#define FIRST f");
  write("a.c", "#include <name.h>\nint FIRST(void) { return 0; }");
  write("b.c", "int SECOND(void) { return 0; }");
  const ScannedSources scanned = scan(write("build/compile_commands.json", R"([
    {"directory": "..", "file": "a.c", "command": "gcc -I 'my include' -fno-such-flag -MD -MF a.d -c a.c"},
    {"directory": "..", "file": "b.c", "arguments": ["cc", "-DSECOND=g", "-c", "b.c"]},
    {"directory": "..", "file": "gone.c", "command": "cc gone.c"},
    {"directory": "..", "file": "c.f90", "command": "gfortran c.f90"}])"));
  EXPECT_THAT(scanned.implementation.functions, ElementsAre(Key("f"), Key("g")));
  EXPECT_THAT(scanned.warnings, ElementsAre(HasSubstr("gone.c")));
  EXPECT_FALSE(fs::exists("a.d"));
}

}  // namespace
}  // namespace bindsan
