// The executor runs in a worker, as it does for users.
#include "regress/variants.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Binding conventions({.library = variant_library("conventions", "correct"),
                     .profile = binding_folder("conventions") / "conventions.toml"});
Binding hostile({.headers = {binding_header("hostile")},
                 .library = variant_library("hostile", "correct")});

// What the last call gives, after a program that succeeds throughout.
std::vector<double> numbers_of(std::string_view program) {
  const ProgramResult result = conventions.run(program);
  EXPECT_THAT(result, Succeeds());
  return result.calls.empty() ? std::vector<double>() : result.calls.back().numbers;
}

TEST(Executor, FindsFunctionsInATableAndRunsTheSetUp) {
  EXPECT_THAT(numbers_of("Negate(5)"), ElementsAre(-5));
  EXPECT_THAT(numbers_of("cv_has_started()"), ElementsAre(1));
}

TEST(Executor, TellsEachKindOfLength) {
  EXPECT_THAT(numbers_of("cv_sum_before([-1, 300])"), ElementsAre(299));
  EXPECT_THAT(numbers_of("cv_dot([0.5, 2], [4, 3])"), ElementsAre(8));
  EXPECT_THAT(numbers_of("cv_sum_annotated([1, 2])"), ElementsAre(3));
  EXPECT_THAT(numbers_of("cv_sum_three([1, 2, 255])"), ElementsAre(258));
  EXPECT_THAT(numbers_of("b = cv_box_new(5)\ncv_sum_by_rank(b, [1, 10])"), ElementsAre(23));
  EXPECT_THAT(numbers_of("cv_byte_count([1, 2, 3])"), ElementsAre(12));
  EXPECT_THAT(numbers_of(R"(cv_count_strings(["a", ""]))"), ElementsAre(2));
  EXPECT_THAT(numbers_of(R"(cv_last_byte("ab"))"), ElementsAre('b'));
  EXPECT_THAT(numbers_of("cv_last_element([1, 2.5], [2, 3], float64)"), ElementsAre(2.5));
  EXPECT_THAT(numbers_of("cv_last_element([1e30], [3], int16)"), ElementsAre(32767));
}

TEST(Executor, PassesOptionalsCodesAndStructs) {
  EXPECT_THAT(numbers_of("cv_optional(null)"), ElementsAre(-1));
  EXPECT_THAT(numbers_of("cv_optional(4)"), ElementsAre(4));
  EXPECT_THAT(numbers_of("cv_optional_array(null)"), ElementsAre(-1));
  EXPECT_THAT(numbers_of("cv_optional_array([3, 4])"), ElementsAre(7));
  EXPECT_THAT(numbers_of("cv_count_present([1, null, 2])"), ElementsAre(2));
  EXPECT_THAT(numbers_of("cv_codes(CV_FAST, sparse, true)"), ElementsAre(-259));
  EXPECT_THAT(numbers_of("cv_point_sum({x: 0.5, tag: -2})"), ElementsAre(-1.5));
  EXPECT_THAT(numbers_of("cv_configure({values: [1, 2]})"), ElementsAre(3));
  EXPECT_THAT(numbers_of(R"(cv_configure({values: [1, 2], label: "ab"}))"), ElementsAre(203));
}

// Anything that the host failed to release here would show as a leak.
TEST(Executor, TakesEachKindOfResult) {
  EXPECT_THAT(numbers_of("_, b = cv_fill_slots()\ncv_box_rank(b)"), ElementsAre(2));
  EXPECT_THAT(numbers_of("b = cv_terminated_boxes(2)\ncv_box_rank(b)"), ElementsAre(5));
  EXPECT_THAT(numbers_of("cv_squares()"), ElementsAre(1, 4, 9, 3));
  EXPECT_THAT(numbers_of("cv_visit(callback())"), ElementsAre(42));
  EXPECT_THAT(numbers_of("b = cv_box_new(6)\ncv_ask(callback(b))"), ElementsAre(6));
  const ProgramResult named = conventions.run("b = cv_box_new(7)\ncv_name(b)");
  ASSERT_THAT(named, Succeeds());
  EXPECT_THAT(named.calls.back().strings, ElementsAre("7"));
}

TEST(Executor, ReleasesInALegalOrder) {
  EXPECT_THAT(numbers_of("b = cv_box_new(3)\ncv_box_consume(b)"), ElementsAre(3));
  EXPECT_THAT(numbers_of("b = cv_box_new(3)\np = cv_box_part(b)\ncv_part_rank(p)"), ElementsAre(3));
  EXPECT_THAT(conventions.run("b = cv_box_new(3)\ncv_part_new(b)\nfinalizer cv_box_free(b)"),
              Succeeds());
  const ProgramResult kept = conventions.run(
      "a = cv_box_new(1)\nb = cv_box_new(2)\ncv_box_attach(a, b)\ncv_box_free(b)\ncv_box_rank(a)");
  ASSERT_THAT(kept, Survives());
  EXPECT_TRUE(kept.calls[3].was_skipped);
  EXPECT_THAT(kept.calls[4].numbers, ElementsAre(2));
}

TEST(Executor, SkipsWhatACorrectHostCouldNotCall) {
  for (const char* call : {"cv_box_item(b, 2)", "cv_last_element([1], [-1], int16)",
                           "cv_last_element([1], [9999999999], int16)",
                           "c = cv_terminated_boxes(0)\ncv_box_rank(c)"}) {
    const ProgramResult result = conventions.run(std::string("b = cv_box_new(2)\n") + call);
    ASSERT_THAT(result, Survives());
    EXPECT_TRUE(result.calls.back().was_skipped) << call;
  }
  EXPECT_THAT(numbers_of("b = cv_box_new(2)\ncv_box_item(b, 1)"), ElementsAre(1));
}

TEST(Executor, PollsAndClearsAStickyError) {
  const ProgramResult result = conventions.run("cv_fail()\ncv_has_started()");
  EXPECT_EQ(result.calls.at(0).error, "as asked");
  EXPECT_TRUE(result.calls.at(1).succeeded);
}

TEST(Executor, AnErrorThatCannotBeClearedAccusesNobody) {
  const ProgramResult result = hostile.run("hs_fail()\nh = hs_thing_new()\nhs_thing_release(h)");
  ASSERT_THAT(result, Survives());
  EXPECT_TRUE(result.calls[1].succeeded && result.calls[2].succeeded);
}

TEST(Executor, KeepsFilesInAScratchFolder) {
  EXPECT_THAT(numbers_of("cv_file_size(file(garbage))"), ElementsAre(256));
  EXPECT_THAT(numbers_of("cv_file_size(file(missing))"), ElementsAre(-1));
  EXPECT_THAT(numbers_of("cv_content_size(file(garbage))"), ElementsAre(256));
  const fs::path folder = hostile.run("hs_working_folder()").calls.at(0).strings.at(0);
  EXPECT_TRUE(fs::equivalent(folder.parent_path(), fs::temp_directory_path()));
  EXPECT_THAT(folder.filename(), testing::StartsWith("bindsan-"));
}

TEST(Oracles, GuardPagesSeeUninstrumentedCode) {
  EXPECT_THAT(hostile.run("hs_remember([1])\nhs_recall()"),
              HasFinding("kept-argument", "hs_remember"));
  const ProgramResult overrun = hostile.run("hs_sum_one_more([1, 2])");
  EXPECT_THAT(overrun, HasFinding("buffer-overflow", "hs_sum_one_more"));
  EXPECT_THAT(overrun.report, HasSubstr("byte 16 of the 16 bytes of argument 'values'"));
}

TEST(Oracles, GuardPagesSeeIntoLibtorchKernels) {
  Binding shim({.profile = "aoti"});
  const ProgramResult result =
      shim.run(R"(t = aoti_torch_aten_full([2, 8, 2], 1, float32, null, null, null)
                                           aoti_torch_cpu__cdist_backward(t, t, t, 2, t))");
  ASSERT_THAT(result, HasFinding("buffer-overflow", "aoti_torch_cpu__cdist_backward"));
  EXPECT_EQ(result.finding->blame, "runtime");
  EXPECT_THAT(result.finding->summary, HasSubstr("of a tensor"));
}

TEST(Oracles, ACrashIsTracedToTheCallThatDamagedTheTensor) {
  Binding shim({.profile = "aoti"});
  EXPECT_THAT(shim.run(R"(t = aoti_torch_create_tensor_from_blob([1], [2], [1], 0, float32, cpu)
                          aoti_torch_cpu_resize_(t, [9, 9], null)
                          aoti_torch_cpu_abs(t))"),
              HasFinding("corrupt-tensor-on-error", "aoti_torch_cpu_resize_"));
}

TEST(Oracles, HangsExitsAndForeignExceptionsAreFindings) {
  EXPECT_THAT(hostile.run("hs_leave(true)"), HasFinding("exit", "hs_leave"));
  EXPECT_THAT(hostile.run("hs_throw_int(true)"), HasFinding("exception-escape", "hs_throw_int"));
  EXPECT_THAT(hostile.run("hs_spin(true)"), HasFinding("hang", "hs_spin"));
  EXPECT_THAT(hostile.run("hs_spin(false)"), Succeeds());
}

TEST(Oracles, AFinalizerThatRacesIsSeenOnEveryRun) {
  Binding threads(
      {.headers = {binding_header("hostile")}, .library = variant_library("hostile", "threads")});
  EXPECT_THAT(
      threads.run("h = hs_thing_new()\nfinalizer hs_thing_release(h)\nhs_things_released()"),
      HasFinding("data-race", "hs_thing_release"));
  EXPECT_THAT(
      threads.run(
          "h = hs_thing_new()\nhs_things_released()\nfinalizer hs_thing_release(h)\nhs_recall()"),
      Succeeds());
  EXPECT_THAT(threads.run("hs_throw_int(true)"), HasFinding("exception-escape", "hs_throw_int"));
}

TEST(Oracles, CachesAndHugeAllocationsAreNot) {
  EXPECT_THAT(hostile.run("hs_cache_once()\nhs_cache_latest()"), Succeeds());
  const ProgramResult huge = hostile.run("hs_can_allocate(1000000000000)\nhs_can_allocate(1000)");
  ASSERT_THAT(huge, Succeeds());
  EXPECT_THAT(huge.calls[0].numbers, ElementsAre(0));
  EXPECT_THAT(huge.calls[1].numbers, ElementsAre(1));
}

TEST(Report, TextFromTheTargetCannotDriveTheTerminal) {
  EXPECT_THAT(hostile.run("hs_shout()").report, HasSubstr("\\x1b[2Jloud"));
}

}  // namespace
}  // namespace bindsan
