#include "harness/program/text.h"

#include "harness/support/test_matchers.h"
#include "regress/test_models.h"

namespace bindsan {
namespace {

std::string reformatted(std::string_view text) {
  return format_program(conventions_model(), parse_program(conventions_model(), text));
}

auto parsing(std::string text) {
  return [text = std::move(text)] { reformatted(text); };
}

// Version 1 of the format, with every form in it. Users have such files, so this must keep reading.
constexpr std::string_view kEveryForm = R"(bindsan 1
b0 = cv_box_new(2)
_, b1 = cv_fill_slots()
oom(3) b2 = cv_box_copy(b1)
cv_dot([0.1, -0, inf], [nan, 1e+30, -inf])
cv_count_strings(["", "a \"b\"\n\\ \xc3\xa9"])
cv_optional(null)
cv_count_present([null, 2.5])
cv_codes(CV_SLOW, sparse, true)
cv_configure({values: [1, -2]})
cv_configure({values: [], label: "x"})
cv_visit(callback())
cv_ask(callback(b0))
cv_file_size(file(garbage))
Negate(-9223372036854775808)
finalizer cv_box_free(b0)
misuse finalizer cv_box_free(b0)
misuse cv_box_rank(null)
)";

TEST(ProgramText, EveryFormRoundTrips) { EXPECT_EQ(reformatted(kEveryForm), kEveryForm); }

TEST(ProgramText, TakesWhatPeopleWrite) {
  EXPECT_EQ(
      reformatted(
          "\xef\xbb\xbf# Gr\xc3\xb6\xc3\x9f"
          "e\r\n\r\n  nullable=cv_box_new( 2 ) # two\r\ncv_sum_by_rank(\r\n\tnullable,[1 ,2])"),
      "bindsan 1\nb0 = cv_box_new(2)\ncv_sum_by_rank(b0, [1, 2])\n");
}

TEST(ProgramText, SyntaxErrorsGiveTheLineAndTheCause) {
  EXPECT_THAT(parsing("\n\ncv_box_neu(1)"),
              IsRefusedWith("program:3:", "did you mean cv_box_new?"));
  EXPECT_THAT(parsing("cv_box_new()"), IsRefusedWith("no value for 'rank'"));
  EXPECT_THAT(parsing("cv_box_new(1, 2)"), IsRefusedWith("too many values"));
  EXPECT_THAT(parsing("cv_box_new(1.5)"), IsRefusedWith("expected ')'"));
  EXPECT_THAT(parsing("Negate(99999999999999999999)"), IsRefusedWith("out of range"));
  EXPECT_THAT(parsing("cv_last_byte(\"a)"), IsRefusedWith("not closed"));
  EXPECT_THAT(parsing("cv_codes(CV_FAST, csr, true)"), IsRefusedWith("dense, sparse"));
  EXPECT_THAT(parsing("cv_file_size(\"/etc/passwd\")"), IsRefusedWith("expected 'file'"));
  EXPECT_THAT(parsing("cv_box_free(b)"), IsRefusedWith("'b' is not defined"));
  EXPECT_THAT(parsing("cv_unexplained()"), IsRefusedWith("is skipped"));
  EXPECT_THAT(parsing("bindsan 2\n"), IsRefusedWith("version 2"));
  EXPECT_THAT(parsing(std::string(kLargestProgram + 1, ' ')), IsRefusedWith("limit"));
}

TEST(ProgramText, RefusesWhatACorrectHostCannotDo) {
  const std::string box = "b = cv_box_new(1)\n";
  EXPECT_THAT(parsing(box + "cv_box_free(b)\ncv_box_free(b)"),
              IsRefusedWith("program:3:", "released"));
  EXPECT_THAT(parsing(box + "cv_box_consume(b)\ncv_box_rank(b)"), IsRefusedWith("released"));
  EXPECT_THAT(parsing(box + "cv_part_rank(b)"), IsRefusedWith("is no cv_part"));
  EXPECT_THAT(parsing(box + "p = cv_box_part(b)\ncv_part_free(p)"), IsRefusedWith("borrowed"));
  EXPECT_THAT(parsing(box + "p = cv_box_part(b)\ncv_box_free(b)\ncv_part_rank(p)"),
              IsRefusedWith("released"));
  EXPECT_THAT(parsing(box + "p = cv_part_new(b)\ncv_box_free(b)"), IsRefusedWith("depends on"));
  EXPECT_THAT(parsing(box + "finalizer cv_box_rank(b)"), IsRefusedWith("finalizer thread"));
  EXPECT_THAT(parsing(box + box), IsRefusedWith("defined twice"));
  EXPECT_THAT(parsing("cv_box_rank(null)"), IsRefusedWith("cannot be null"));
  EXPECT_THAT(parsing("a, b = cv_box_new(1)"), IsRefusedWith("gives 1 handle"));
  EXPECT_THAT(parsing("cv_box_new(10)"), IsRefusedWith("between 0 and 9"));
  EXPECT_THAT(parsing("cv_terminated_boxes(3)"), IsRefusedWith("does not allow"));
  EXPECT_THAT(parsing("cv_dot([1], [1, 2])"), IsRefusedWith("equally long"));
  EXPECT_THAT(parsing("cv_sum_three([1])"), IsRefusedWith("3 elements"));
  EXPECT_THAT(parsing("cv_ask(callback())"), IsRefusedWith("needs a handle"));
}

TEST(ProgramText, NoTruncationCrashesTheParser) {
  size_t refused = 0;
  for (size_t size = 0; size < kEveryForm.size(); ++size) {
    try {
      reformatted(std::string(kEveryForm.substr(0, size)));
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, kEveryForm.size() / 2);
}

}  // namespace
}  // namespace bindsan
