#include "harness/scan/code_changes.h"

#include <gmock/gmock.h>

#include "harness/support/layout.h"
#include "harness/support/process.h"
#include "harness/support/test_matchers.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAreArray;
using Names = std::vector<std::string>;
using Edits = std::vector<std::pair<std::string, std::string>>;

constexpr const char* kFirst = R"(
#include <assert.h>
void sink(const void*);
void fail(const char* file, int line, int code);
void open_file(const char* file, int flags);
int seed();
struct Wide { virtual ~Wide(); };
struct Narrow : Wide { ~Narrow() override; };
namespace {
struct Shape { virtual int sides() const { return 3; } };
}
#define APART __attribute__((noinline))
APART static int inner(int x) { return x * 77; }
APART static int outer(int x) { return inner(x) + seed(); }
APART int shared(int x) { return x > 0 ? shared(x - 1) ^ seed() : 501; }
static int limits[4] = {1, 2, 3, 44};
static int left, right;
static char buffer[16];
static thread_local int depth = 61;
thread_local int height = 71;
static int (*hooks[2])(int) = {inner, shared};
int started = seed() + 1000;
// First slot.
extern "C" {
int calls(int x) { return outer(x); }
int calls_export(int x) { return shared(x) + 1; }
int hooked(int x) { sink(hooks); return hooks[x](x); }
const char* text() { return "some text"; }
double scale(double x) { return x * 2.5; }
int limit(int i) { return limits[i]++; }
int local_table(int i) { const int table[] = {65, 0, 7, 9, 11, 13, 15, 88}; return table[i]; }
void sides() { sink(&left); sink(&right); }
void side() { sink(&left); }
void fills() { sink(buffer); }
int deeper() { return ++depth; }
int higher() { return ++height; }
void makes() { static Shape shape; sink(&shape); }
int catches() { try { return seed(); } catch (const Wide&) { return -1; } }
void checks(int x) { int frame[3]; sink(frame); assert(x > 0); if (x == 9) fail(__FILE__, __LINE__, 12); }
void opens() { open_file("kernel.cu", 31); }
const char* name(int i) {
  switch (i) { case 0: return "zero"; case 1: return "one"; case 2: return "two"; case 3: return "three"; }
  return "many";
}
int chooses(int i) {
  switch (i) {
    case 0: case 5: return seed() + 3;
    case 1: case 6: return seed() * 5;
    case 2: sink(nullptr); return 8;
    case 3: return seed() - seed();
    case 4: return seed() ^ 21;
    case 7: return seed() / 3;
  }
  return 0;
}
}
)";

constexpr const char* kSecond = R"(
void sink(const void*);
int seed();
static thread_local long other_depth = 5;
extern thread_local int height;
extern "C" int lower() { return --height; }
int also_started = seed();
extern "C" int other() { sink("other text"); return ++other_depth; }
)";

const Names kFunctions = {"calls",  "calls_export", "hooked",  "text",    "scale",
                          "limit",  "local_table",  "sides",   "side",    "fills",
                          "deeper", "higher",       "makes",   "catches", "checks",
                          "opens",  "name",         "chooses", "other",   "lower"};

class Builds : public testing::Test {
 protected:
  // `command` is a compiler and its options. Each library has a folder of its own.
  fs::path build(std::string_view command, const Edits& edits = {}, bool is_reversed = false) {
    std::string source = kFirst;
    for (const auto& [from, to] : edits) source.replace(source.find(from), from.size(), to);
    const fs::path folder = folder_.path() / std::string(++builds_ * 20, 'x');
    write_file(folder / "first.cc", source);
    write_file(folder / "second.cc", kSecond);
    Names arguments;
    for (const std::string_view word : split(command, ' ')) arguments.emplace_back(word);
    arguments[0] = arguments[0] == "g++" ? fs::path("/usr/bin/g++")
                                         : toolchain_folder() / "bin" / arguments[0];
    arguments.insert(arguments.end(), {"-shared", "-fPIC", "-o", folder / "lib.so",
                                       folder / (is_reversed ? "second.cc" : "first.cc"),
                                       folder / (is_reversed ? "first.cc" : "second.cc")});
    run(arguments);
    return folder / "lib.so";
  }

  static void run(const Names& arguments) {
    const CommandResult result = run_command(arguments);
    ASSERT_EQ(result.exit_code, 0) << result.errors;
  }

  TemporaryFolder folder_;
  size_t builds_ = 0;
};

class EachCompiler : public Builds, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    if (std::string_view(GetParam()).starts_with("g++") && !fs::exists("/usr/bin/g++"))
      GTEST_SKIP() << "no g++";
  }

  void expect_changed(const Edits& edits, const Names& expected) {
    const CodeChanges changes =
        compare_code(build(GetParam(), edits), build(GetParam()), kFunctions);
    EXPECT_FALSE(changes.affects_all);
    EXPECT_THAT(changes.changed, UnorderedElementsAreArray(expected));
  }
};

TEST_P(EachCompiler, IgnoresLinesFoldersOrderAndNewNeighbours) {
  const Edits edits = {
      {"// First slot.", std::string(200, '\n') + R"(extern "C" double added(double x) {
      static int count; int frame[9]; sink(frame); sink(&count); sink("new text"); return x * 9.75; })"}};
  Names functions = kFunctions;
  functions.emplace_back("added");
  const CodeChanges changes =
      compare_code(build(GetParam(), edits, true), build(GetParam()), functions);
  EXPECT_FALSE(changes.is_identical);
  EXPECT_FALSE(changes.affects_all);
  EXPECT_THAT(changes.changed, ElementsAre("added"));
}

TEST_P(EachCompiler, FollowsCallsAndPointersToFunctions) {
  expect_changed({{"x * 77", "x * 78"}, {"return 3;", "return 4;"}}, {"calls", "hooked", "makes"});
  expect_changed({{"501", "502"}}, {"calls_export", "hooked"});
}

TEST_P(EachCompiler, SeesChangesOutsideTheInstructions) {
  expect_changed({{"some text", "some test"},
                  {"2.5", "2.75"},
                  {"44", "45"},
                  {"88", "89"},
                  {"\"two\"", "\"twp\""},
                  {"= 61", "= 62"},
                  {"= 71", "= 72"},
                  {"buffer[16]", "buffer[15]"},
                  {"catch (const Wide&)", "catch (const Narrow&)"},
                  {"case 0: case 5:", "case 0: case 6:"},
                  {"case 1: case 6:", "case 1: case 5:"},
                  {"side() { sink(&left)", "side() { sink(&right)"}},
                 {"text", "scale", "limit", "local_table", "name", "deeper", "higher", "fills",
                  "catches", "chooses", "side", "lower"});
}

TEST_P(EachCompiler, TakesNoOtherNumberForALine) {
  expect_changed({{"__LINE__, 12", "__LINE__, 13"}, {"cu\", 31", "cu\", 32"}}, {"checks", "opens"});
}

TEST_P(EachCompiler, AChangedInitialiserAffectsAll) {
  const CodeChanges changes =
      compare_code(build(GetParam(), {{"1000", "1001"}}), build(GetParam()), kFunctions);
  EXPECT_TRUE(changes.affects_all);
  EXPECT_THAT(changes.changed, IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(
    CodeChanges, EachCompiler,
    testing::Values("clang++ -O1 -g -fsanitize=address,fuzzer-no-link -fuse-ld=lld",
                    "clang++ -O0 -fsanitize=address,undefined",
                    "clang++ -O2 -fuse-ld=lld -Wl,-z,pack-relative-relocs", "g++ -O0",
                    "g++ -O2 -fno-plt", "g++ -O1 -fsanitize=address"));

TEST_F(Builds, DebugInformationAndBuildIdAreNoDifference) {
  const Edits no_places = {{"assert(x > 0);", ""}, {"__FILE__", "\"\""}};
  const CodeChanges changes =
      compare_code(build("clang++ -g -Wl,--build-id=uuid", no_places),
                   build("clang++ -s -Wl,--build-id=uuid", no_places), {"text", "slot"});
  EXPECT_TRUE(changes.is_identical);
  EXPECT_FALSE(changes.affects_all);
  EXPECT_THAT(changes.changed, IsEmpty());
}

TEST_F(Builds, ANameThatIsNoSymbolIsChanged) {
  EXPECT_THAT(
      compare_code(build("clang++", {{"501", "502"}}), build("clang++"), {"text", "slot"}).changed,
      ElementsAre("slot"));
}

TEST_F(Builds, CannotTellWithoutSymbols) {
  const fs::path base = build("clang++");
  EXPECT_TRUE(compare_code(build("clang++ -s", {{"501", "502"}}), base, kFunctions).affects_all);
  EXPECT_TRUE(
      compare_code(build("clang++ -Wl,-x", {{"501", "502"}}), base, kFunctions).affects_all);
}

TEST_F(Builds, DataThatNothingIsSeenToUseAffectsAll) {
  const auto with = [&](const std::string& value) {
    return build("clang++",
                 {{"// First slot.", "__attribute__((used)) static int stray = " + value}});
  };
  EXPECT_TRUE(compare_code(with("1;"), with("2;"), kFunctions).affects_all);
}

TEST_F(Builds, ComparesTheDependenciesThatEachWouldLoad) {
  const auto with_seed = [&](const char* name, const std::string& seed) {
    const fs::path folder = folder_.path() / name;
    const fs::path compiler = toolchain_folder() / "bin/clang";
    write_file(folder / "seed.c", "int seed(void) { return " + seed + "; }");
    write_file(folder / "lib.c", "int seed(void); int get(void) { return seed(); }");
    run({compiler, "-shared", "-fPIC", "-o", folder / "libseed.so", folder / "seed.c"});
    run({compiler, "-shared", "-fPIC", "-o", folder / "lib.so", folder / "lib.c", "-L", folder,
         "-lseed", "-Wl,-rpath,$ORIGIN"});
    return folder / "lib.so";
  };
  const fs::path base = with_seed("base", "1");
  EXPECT_TRUE(compare_code(with_seed("same", "1"), base, {"get"}).is_identical);
  const CodeChanges changes = compare_code(with_seed("other", "2"), base, {"get"});
  EXPECT_FALSE(changes.is_identical);
  EXPECT_TRUE(changes.affects_all);
}

TEST_F(Builds, RefusesWhatIsNoSharedLibrary) {
  const fs::path library = build("clang++");
  const fs::path folder = library.parent_path();
  write_file(folder / "cut.so", read_file(library).substr(0, 2000));
  run({toolchain_folder() / "bin/clang++", "-c", "-o", folder / "second.o", folder / "second.cc"});
  std::string for_arm = read_file(library);
  for_arm[18] = '\xb7';
  write_file(folder / "arm.so", for_arm);
  for (const char* name : {"first.cc", "cut.so", "second.o", "arm.so", "missing.so"}) {
    EXPECT_THAT([&] { compare_code(library, folder / name, {}); }, IsRefusedWith(name));
    EXPECT_THAT([&] { compare_code(folder / name, library, {}); }, IsRefusedWith(name));
  }
}

}  // namespace
}  // namespace bindsan
