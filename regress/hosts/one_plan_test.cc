// The executor, the reproducer and `watch` must read a convention in the same way.
#include <bindsan/testing.h>

#include "harness/program/text.h"
#include "harness/reproducer/reproducer.h"
#include "harness/scan/scan.h"
#include "harness/support/layout.h"
#include "regress/hosts/watched_run.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kEcho = BINDSAN_HOSTS "/libecho.so";
constexpr const char* kProfile = BINDSAN_HOST_SOURCES "/echo.toml";

struct Case {
  const char* name;
  const char* program;
  std::optional<int64_t> echo;  // Of the last call. Nothing if no correct host could make it.
  const char* recorded = "";    // That call, as `watch` reads it back.
};

class OnePlan : public testing::TestWithParam<Case> {
 protected:
  static std::optional<int64_t> executed() {
    const ProgramResult result =
        Binding({.library = kEcho, .profile = kProfile}).run(GetParam().program);
    EXPECT_THAT(result, Survives());
    const CallResult& last = result.calls.at(result.calls.size() - 1);
    if (last.was_skipped) return std::nullopt;
    return last.numbers.at(0);
  }

  fs::path built_reproducer() const {
    const Target target = scan_target({.library = kEcho, .profile = kProfile});
    const Api api = target.model();
    const fs::path source = folder_.path() / "reproducer.cc";
    write_file(source, write_reproducer(api, {.library = kEcho, .headers = target.headers}, {},
                                        parse_program(api, GetParam().program, "case")));
    fs::path program = folder_.path() / "reproducer";
    const CommandResult built =
        run_command({toolchain_folder() / "bin/clang++", "-std=c++20", "-I", BINDSAN_HOST_SOURCES,
                     source, kEcho, "-o", program, std::string("-Wl,-rpath,") + BINDSAN_HOSTS});
    EXPECT_EQ(built.exit_code, 0) << built.errors << read_file(source);
    return program;
  }

 private:
  TemporaryFolder folder_;
};

WatchedRun recorded_run(const std::string& host) {
  return {{"--profile", kProfile, "--lib", kEcho, "--record"}, {host}};
}

TEST_P(OnePlan, ServesTheExecutorTheReproducerAndWatch) {
  const std::optional<int64_t> echo = GetParam().echo;
  EXPECT_EQ(executed(), echo);
  const WatchedRun run = recorded_run(built_reproducer());
  EXPECT_EQ(run.output, echo ? std::to_string(*echo) + "\n" : "") << run.errors;
  EXPECT_THAT(run.seeds(), HasSubstr(GetParam().recorded));
}

INSTANTIATE_TEST_SUITE_P(
    Echo, OnePlan,
    testing::ValuesIn(std::vector<Case>{
        {"WholeBytes", "ec_sum_bytes([5], 8)", 10, "ec_sum_bytes([5, 5], 8)"},
        {"BytesWithARemainder", "ec_sum_bytes([5], 6)", std::nullopt},
        {"HandleOfACallLeftOut", "b = ec_box_of_bytes([5], 6)\nec_product_by_rank([2], b)",
         std::nullopt},
        {"BytesOfADtype", "ec_sum_typed([3], 6, int16)", 9, "6, int16)"},
        {"BytesOfADtypeWithARemainder", "ec_sum_typed([3], 6, int64)", std::nullopt},
        {"OutputOfADtype", "ec_fill_typed(6, int16)", 6, "ec_fill_typed(6, int16)"},
        {"CodeAsALength", "ec_sum_by_code([4], two)", 8, "ec_sum_by_code([4, 4], two)"},
        {"CodeFromAGetter", "ec_sum_by_code([4], three)", 12, "ec_sum_by_code([4, 4, 4], three)"},
        {"ToldBytes", "ec_narrow_count([1, 2])", 16, "ec_narrow_count([1, 2])"},
        {"ToldBytesThatDoNotFit",
         "ec_narrow_count([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])", std::nullopt},
        {"ValuesThatDependOnLaterOnes", "ec_chain([7], 2)", 603, "ec_chain([7, 7, 7], 2)"},
        {"ArrayBehindAPointer", "ec_optional_product([2, 3])", 6, "ec_optional_product([2, 3])"},
        {"ArrayAsLongAsTheBindingSays", "b = ec_box_new(3)\nec_product_by_rank([2], b)", 8},
        {"OlderStruct", "ec_configure({})", 808, "ec_configure({})"},
        {"NewerStruct", "ec_configure({later: 1})", 1616, "ec_configure({later: 1})"},
        {"FixedResultOfACallback", "ec_ask(callback())", -1, "ec_ask(callback())"}}),
    [](const auto& test) { return test.param.name; });

TEST(OnePlanInWatch, RecordsNoArrayWhoseBytesHaveARemainder) {
  const std::string seeds = recorded_run(BINDSAN_HOSTS "/echo-host").seeds();
  EXPECT_THAT(seeds, HasSubstr("ec_sum_bytes([5, 7], 8)"));
  EXPECT_THAT(seeds, Not(HasSubstr(", 6)")));
}

TEST(OnePlanInWatch, ChecksArraysWhoseLengthComesFromACode) {
  EXPECT_THAT(recorded_run(BINDSAN_HOSTS "/echo-host").labels(),
              ElementsAre("use-after-release ec_boxes_by_code host",
                          "use-after-release ec_boxes_by_dtype host"));
}

}  // namespace
}  // namespace bindsan
