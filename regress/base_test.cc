// With --base, only what a change has broken fails the run.
#include "regress/command_line.h"

namespace bindsan {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kHeader = R"(
    extern "C" {
    struct Pair;
    Pair* pair_new(float first, float second);
    void pair_free(Pair* pair);
    float pair_first(Pair* pair);
    int pair_at(Pair* pair, int index);
    int pair_noise(Pair* pair);
    long pair_address(Pair* pair);
    #ifdef ADDS
    Pair* pair_zero();
    #endif
    })";

// As it is, pair_at has a null dereference and an overflow.
constexpr const char* kSource = R"(
    #include <cstdlib>
    #include <sys/random.h>
    struct Pair { float first, second; };
    extern "C" {
    Pair* pair_new(float first, float second) {
      auto* pair = static_cast<Pair*>(std::malloc(sizeof(Pair)));
    #ifdef SWAPS
      *pair = {second, first};
    #else
      *pair = {first, second};
    #endif
      return pair;
    }
    void pair_free(Pair* pair) { std::free(pair); }
    float pair_first(Pair* pair) { return pair->first; }
    int pair_at(Pair* pair, int index) {
    #ifdef REFACTORS
      static volatile int calls;
      calls = calls + 1;
    #endif
    #ifdef WIDENS
      if (index == 0) index = 2;
    #endif
    #ifdef FREES
      if (index == 0) std::free(pair);
    #endif
      if (index == 1) return *static_cast<volatile int*>(nullptr);
      return index == 2 && reinterpret_cast<volatile int*>(pair)[index] == 7;
    }
    int pair_noise(Pair*) {
      unsigned char byte = 0;
      getrandom(&byte, 1, 0);
    #ifdef REFACTORS
      return byte >> 7;
    #else
      return byte & 1;
    #endif
    }
    long pair_address(Pair*) {
      static char mark[8];
    #ifdef REFACTORS
      return reinterpret_cast<long>(mark + 1);
    #else
      return reinterpret_cast<long>(mark);
    #endif
    }
    #ifdef ADDS
    Pair* pair_zero() { return static_cast<Pair*>(std::calloc(1, sizeof(Pair))); }
    #endif
    })";

class Gate : public CommandLine {
 protected:
  Gate() {
    built_target(kHeader, kSource, kFuzzingFlags);
    fs::rename(folder.path() / "libmine.so", base);
  }

  Arguments changed(const std::string& define) const {
    return built_target(kHeader, std::string("\n\n") + kSource,
                        kFuzzingFlags + Arguments{"-D" + define}) +
           Arguments{"--base", base, "-D", define};
  }

  CommandResult gate(const std::string& define, const Arguments& more = {},
                     const char* programs = "600") const {
    fs::remove_all(out);
    return fuzz(changed(define) + Arguments{"--jobs", "1"} + more, programs);
  }

  const fs::path base = folder.path() / "the base.so";
};

TEST_F(Gate, OldBugsAreListedApartAndPass) {
  for (const char* change : {"MOVES_LINES", "REFACTORS", "ADDS"}) {
    const CommandResult result = gate(change, {}, "3000");
    EXPECT_EQ(result.exit_code, 0) << change << result.output << result.errors;
    EXPECT_THAT(result.output, AllOf(HasSubstr("0 new findings, and 2 old"),
                                     HasSubstr("null-dereference in pair_at")));
    EXPECT_THAT(findings(), IsEmpty());
    EXPECT_EQ(report()["old"].size(), 2);
  }
}

TEST_F(Gate, NewBugBesideOldOnesFails) {
  EXPECT_EQ(gate("FREES").exit_code, 1);
  EXPECT_THAT(report()["stats"]["changed"], ElementsAre("pair_at"));
  EXPECT_THAT(findings(), AllOf(Not(IsEmpty()), testing::Each(testing::EndsWith(" pair_at"))));
}

TEST_F(Gate, NewWayToAnOldCrashFails) {
  EXPECT_EQ(gate("WIDENS").exit_code, 1);
  EXPECT_THAT(findings(), ElementsAre("buffer-overflow pair_at"));
  EXPECT_THAT(report()["findings"][0].value("program_text", ""), HasSubstr(", 0)"));
}

TEST_F(Gate, ChangedResultNamesTheChangedFunctionAndBothValues) {
  EXPECT_EQ(gate("SWAPS").exit_code, 1);
  ASSERT_THAT(findings(), ElementsAre("changed-result pair_new"));
  const json finding = report()["findings"][0];
  EXPECT_NE(finding["value"], finding["base_value"]);
  EXPECT_THAT(finding.value("summary", ""),
              AllOf(HasSubstr("pair_first gives " + finding.value("value", "")),
                    HasSubstr(finding.value("base_value", ""))));

  const fs::path baseline = folder.path() / "meant.json";
  bindsan({"accept", "--out", out, "--baseline", baseline});
  EXPECT_EQ(gate("SWAPS", {"--baseline", baseline}).exit_code, 0);
}

TEST_F(Gate, LostExportFails) {
  const Arguments lost =
      built_target(kHeader, kSource, kFuzzingFlags + Arguments{"-Dpair_first=pair_front"});
  fuzz(lost + Arguments{"--base", base}, "300");
  EXPECT_THAT(findings(), ElementsAre("not-exported pair_first"));
}

TEST_F(Gate, ReplayComparesToo) {
  const Arguments replay = Arguments{"replay", "--out", out} + changed("SWAPS");
  EXPECT_EQ(
      bindsan(replay + Arguments{saved("p.bsan", "p = pair_new(1, 2)\npair_at(p, 1)")}).exit_code,
      0);
  const CommandResult result =
      bindsan(replay + Arguments{saved("p.bsan", "p = pair_new(1, 2)\npair_first(p)")});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.output, HasSubstr("gives ok 2, where the base library gives ok 1"));
}

TEST_F(Gate, BaseThatCannotBeComparedIsRefused) {
  const Arguments today = changed("SWAPS");
  const auto refusal = [&] {
    const CommandResult result = fuzz(today);
    EXPECT_EQ(result.exit_code, 2);
    return result.errors;
  };
  const auto build_base = [&](const char* source, const Arguments& flags) {
    run_command(Arguments{toolchain_folder() / "bin/clang++", "-shared", "-fPIC",
                          saved("base.cc", source), "-o", base} +
                flags);
  };
  build_base(kSource, {});
  EXPECT_THAT(refusal(), HasSubstr("the base.so: is built with other sanitizers"));
  build_base("int other(int* p) { return *p; }", kFuzzingFlags);
  EXPECT_THAT(refusal(), HasSubstr("the base.so: exports none of the functions"));
  fs::remove(base);
  EXPECT_THAT(refusal(), HasSubstr("the base.so: cannot open the base library"));
}

TEST_F(CommandLine, ChangedTensorIsSeenThroughTheRuntime) {
  const CommandResult result =
      fuzz({"--profile", specimen_profile(), "--lib", variant_library("specimen", "swaps_operands"),
            "--base", variant_library("specimen", "correct"), "--jobs", "1"});
  EXPECT_THAT(findings(), ElementsAre("changed-result sp_tensor_matmul")) << result.output;
  EXPECT_THAT(result.output, HasSubstr("Float["));
}

}  // namespace
}  // namespace bindsan
