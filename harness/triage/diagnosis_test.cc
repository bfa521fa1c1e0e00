#include "harness/triage/diagnosis.h"

#include <gtest/gtest.h>

#include "harness/support/text.h"

namespace bindsan {
namespace {

Frame in_binding(uint32_t line) {
  return {.module = "/x/libb.so", .offset = line, .symbol = "f", .file = "/src/b.cc", .line = line};
}

Frame in_runtime(std::string symbol) {
  return {.module = "/x/libr.so", .symbol = std::move(symbol)};
}

Observation diagnosed(const char* kind, std::vector<Stack> stacks, int function = 0,
                      bool out_of_memory = false) {
  const Api api{.functions = {{.name = "f", .file = "/src/b.h", .line = 1}, {.name = "g"}},
                .kernel_prefixes = {"kernel::"}};
  return diagnose(api, "/x/libb.so",
                  {.kind = kind,
                   .function = function,
                   .stacks = std::move(stacks),
                   .out_of_memory = out_of_memory});
}

TEST(Diagnosis, BlamesTheRuntimeOnlyInsideItsKernels) {
  const Stack in_kernel{
      "crashed", {in_runtime("void kernel::add<int>()"), in_runtime("dispatch"), in_binding(7)}};
  EXPECT_EQ(diagnosed(kinds::kBufferOverflow, {in_kernel}).blame, Blame::Runtime);
  EXPECT_EQ(
      diagnosed(kinds::kNullDereference, {{"crashed", {in_runtime("dispatch"), in_binding(7)}}})
          .blame,
      Blame::Binding);
  EXPECT_EQ(diagnosed(kinds::kUseAfterFree, {in_kernel, {"freed", {in_binding(5)}}}).blame,
            Blame::Binding);
  EXPECT_EQ(diagnosed(kinds::kDanglingStackReference, {in_kernel}).blame, Blame::Binding);
}

TEST(Diagnosis, PointsAtTheBindingsLineOrElseItsDeclaration) {
  EXPECT_EQ(diagnosed(kinds::kAbort, {{"crashed", {in_runtime("r"), in_binding(7)}}}).line, 7);
  EXPECT_EQ(diagnosed(kinds::kLateCallback, {}).file, "/src/b.h");
}

TEST(Diagnosis, IdsSurviveMovedLinesAndTheLuckOfTheHeap) {
  const std::string id = diagnosed(kinds::kBufferOverflow, {{"crashed", {in_binding(7)}}}).id;
  EXPECT_EQ(id, "0ed2e5f97f9e");  // Users keep ids, so this value must never change.
  EXPECT_EQ(diagnosed(kinds::kUseAfterFree, {{"crashed", {in_binding(90)}}}).id, id);
  EXPECT_NE(diagnosed(kinds::kBufferOverflow, {{"crashed", {in_binding(7)}}}, 1).id, id);
  EXPECT_NE(diagnosed(kinds::kExceptionEscape, {{"thrown", {in_binding(7)}}}).id, id);
}

TEST(Diagnosis, AMissingHandlerForBadAllocIsOneBug) {
  const std::vector<Stack> stacks = {{"thrown", {in_binding(7)}}};
  EXPECT_EQ(diagnosed(kinds::kExceptionEscape, stacks, 0, true).id,
            diagnosed(kinds::kExceptionEscape, stacks, 1, true).id);
}

TEST(Diagnosis, ShortensSymbols) {
  EXPECT_EQ(short_symbol("std::pair<int, a::b> at::(anonymous namespace)::f<c<d>>(int) const"),
            "at::f");
  EXPECT_EQ(short_symbol("a::b<int>::operator<(int)"), "a::b::operator<");
  EXPECT_EQ(short_symbol("plain_c"), "plain_c");
}

}  // namespace
}  // namespace bindsan
