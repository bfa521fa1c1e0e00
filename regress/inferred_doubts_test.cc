// What a header leaves in doubt is settled by a trial, or else becomes a question.
#include "regress/inferred_conventions.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kCell = "struct cell; cell* cell_new(); void cell_free(cell* c);";
const std::string kCellCode = R"(
    struct cell { int value; };
    cell* cell_new() { return static_cast<cell*>(calloc(1, sizeof(cell))); }
    void cell_free(cell* c) { free(c); })";

TEST_F(InferredConventions, ReturnedHandlesAreTakenOnlyIfATrialFindsTheirEnd) {
  const Arguments target = build(
      std::string(kCell) + "cell** cell_split(cell* c); cell** cell_pair(cell* c);", kCellCode + R"(
      static cell** two(size_t room) {
        auto** all = static_cast<cell**>(calloc(room, sizeof(cell*)));
        return all[0] = cell_new(), all[1] = cell_new(), all;
      }
      cell** cell_split(cell*) { return two(3); }
      cell** cell_pair(cell*) { return two(2); })");
  expect_clean(target, "4 of 4 functions called, 4 succeeded");
  const fs::path profile = folder.path() / "inferred.toml";
  bindsan(Arguments{"scan", "--write-profile", profile} + target);
  EXPECT_THAT(read_file(profile),
              HasSubstr(R"("cell_split", param = "return", length = "terminator")"));
  EXPECT_THAT(read_file(profile), HasSubstr(R"("cell_pair", param = "return", as = "address")"));
}

TEST_F(InferredConventions, OutputsThatAreReadAreAQuestion) {
  const CommandResult result = fuzz_alone(
      build(std::string(kCell) + "int mark(cell** outputs, int noutputs);",
            kCellCode + "int mark(cell** all, int n) { return n > 0 ? all[0]->value : 0; }"));
  EXPECT_THAT(findings(), IsEmpty());
  EXPECT_THAT(result.output, HasSubstr(R"(param = "outputs", pointer = "array")"));
}

TEST_F(InferredConventions, CrashBesideOutputsThatAreOnlyWrittenIsAFinding) {
  fuzz_alone(build(
      std::string(kCell) + "int mark(cell** outputs, int noutputs, bool twice);",
      kCellCode + "int mark(cell**, int, bool twice) { return twice ? *(volatile int*)0 : 0; }"));
  EXPECT_THAT(findings(), ElementsAre("null-dereference mark"));
}

TEST_F(InferredConventions, UnwrittenMemoryBesideAGuessIsAFinding) {
  fuzz_alone(build(std::string(kCell) + "int mark(cell** outputs, int noutputs, int* value);",
                   kCellCode + R"(
      int mark(cell**, int, int* value) {
        void* volatile block = malloc(sizeof(int));
        *value = *static_cast<int*>(block);
        return free(block), 0;
      })"));
  EXPECT_THAT(findings(), ElementsAre("uninitialised-read mark"));
}

TEST_F(InferredConventions, OverrunOfAGuessedLengthIsAQuestionHoweverFarItGoes) {
  const CommandResult result = fuzz_alone(
      build("void wipe(int* values, int up_to, bool all);",
            "void wipe(int* v, int, bool all) { for (volatile int* p = v; all;) *p++ = 0; }"));
  EXPECT_THAT(findings(), IsEmpty());
  EXPECT_THAT(result.output, HasSubstr("the rule for 'values' of wipe is a guess"));
}

TEST_F(InferredConventions, IndexThatCannotBeRefusedIsAQuestion) {
  const CommandResult result = fuzz_alone(build(R"(
      struct row;
      void row_abort(const char* why);
      row* row_new();
      void row_free(row* r);
      char row_get(row* r, int i);)",
                                                R"(
      void row_abort(const char*) { abort(); }
      row* row_new() { return static_cast<row*>(calloc(2, 1)); }
      void row_free(row* r) { free(r); }
      char row_get(row* r, int i) { return ((char*)r)[i]; })"));
  EXPECT_THAT(findings(), IsEmpty());
  EXPECT_THAT(result.output, HasSubstr("the caller must keep 'i' in range"));
}

}  // namespace
}  // namespace bindsan
