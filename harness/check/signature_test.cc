#include "harness/check/signature.h"

#include "harness/check/fixture.h"

namespace bindsan {
namespace {

using testing::ElementsAre;

class Harm : public HostTest {
 protected:
  // Whether each mismatch between the two is harmless. The summary has to say the same.
  std::vector<bool> harmless(std::string_view native, const std::string& host) {
    declare(native);
    const fs::path file =
        write("N.cs", "class N { [DllImport(\"nn\")] static extern " + host + " }");
    const auto declared = std::ranges::find(binding_.declarations, "f", &Declaration::name);
    std::vector<bool> all;
    for (const Mismatch& mismatch :
         compare_signatures(read_csharp_imports({file}).at(0), *declared).mismatches) {
      all.push_back(mismatch.is_harmless);
      EXPECT_EQ(mentions_any(mismatch.summary, {"harmless"}), mismatch.is_harmless);
    }
    return all;
  }
};

TEST_F(Harm, AResultMayBeIgnoredButNotMadeUp) {
  EXPECT_THAT(harmless("double f();", "void f();"), ElementsAre(true));
  EXPECT_THAT(harmless("void f();", "int f();"), ElementsAre(false));
  EXPECT_THAT(harmless("int64_t f();", "int f();"), ElementsAre(false));
}

TEST_F(Harm, ExtraArgumentsAreHarmlessOnlyAtTheEnd) {
  EXPECT_THAT(harmless("void f(int a);", "void f(int a, double b);"), ElementsAre(true));
  EXPECT_THAT(harmless("void f(int a, int b);", "void f(int a);"), ElementsAre(false));
  EXPECT_THAT(harmless("void f(int a, int b);", "void f(int a, int x, int b);"),
              ElementsAre(false));
  EXPECT_THAT(harmless("void f(double a);", "void f(long x, double y);"), ElementsAre(false));
  EXPECT_THAT(harmless("void f(int a);", "void f(Unknown a, int b);"), ElementsAre(false));
  EXPECT_THAT(harmless("void f(int a);", "void f(int a, out int b);"), ElementsAre(false));
}

TEST_F(Harm, AWideBoolIsHarmlessOnlyAsAnArgumentInARegister) {
  EXPECT_THAT(harmless("bool f(bool a, bool* b);", "bool f(bool a, out bool b);"),
              ElementsAre(true, false, false));
  EXPECT_THAT(
      harmless(
          "void f(int, int, int, int, int, int, int, double, bool a, bool b);",
          "void f(int c, int d, int e, int g, int h, int i, int j, double k, bool a, bool b);"),
      ElementsAre(true, false));
}

}  // namespace
}  // namespace bindsan
