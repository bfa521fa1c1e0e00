#include "harness/check/allocation.h"

#include "harness/check/fixture.h"

namespace bindsan {
namespace {

using Allocation = HostTest;

constexpr std::string_view kSource = R"(
#include <string.h>
#include <string>
[[gnu::noinline]] static char* copy(const char* text) { return strdup(text); }
extern "C" {
const char* constant(int i) { return i > 0 ? "a" : "b"; }
const char* member(const std::string* text) { return text->c_str(); }
const char* direct() { return strdup("a"); }
const char* through_helper(const char* text) { return copy(text); }
const char* through_pointer(const char* (*make)()) { return make(); }
})";

TEST_F(Allocation, IsRuledOutOnlyWhereAllCallsCanBeFollowed) {
  for (const char* option : {"-O0", "-O2", "-fno-plt", "-Wl,--strip-all"}) {
    SCOPED_TRACE(option);
    const fs::path library = compile("libnn.so", kSource, {option});
    EXPECT_FALSE(may_allocate(library, "constant"));
    for (const char* function : {"direct", "through_helper", "through_pointer", "absent"})
      EXPECT_TRUE(may_allocate(library, function)) << function;
  }
  EXPECT_FALSE(may_allocate(compile("libnn.so", kSource), "member"));
}

}  // namespace
}  // namespace bindsan
