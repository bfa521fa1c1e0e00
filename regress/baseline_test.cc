// An accepted finding covers its own bug, and no other.
#include <fmt/format.h>

#include "regress/command_line.h"

namespace bindsan {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class Baseline : public CommandLine {
 protected:
  Arguments build(const Arguments& defines) const {
    return built_target(header, header + source, kFuzzingFlags + defines) +
           Arguments{"--jobs", "1"};
  }

  void accept(const Arguments& defines, const char* programs = "500") const {
    ASSERT_EQ(fuzz(build(defines), programs).exit_code, 1);
    ASSERT_EQ(bindsan({"accept", "--out", out, "--baseline", file}).exit_code, 0);
  }

  // As CI does, with nothing but the baseline.
  CommandResult gate(const Arguments& defines, const char* programs = "500") const {
    fs::remove_all(out);
    return fuzz(build(defines) + Arguments{"--baseline", file}, programs);
  }

  const fs::path file = folder.path() / "baseline.json";
  std::string header = "extern \"C\" int run(int mode);\n";
  std::string source = R"(
      #include <cstdlib>
      #include <stdexcept>
      int run(int mode) {
        auto* block = static_cast<volatile char*>(std::malloc(8));
      #ifdef OVERFLOWS
        if (mode == 2) block[8] = 1;
      #endif
      #ifdef OVERFLOWS_ELSEWHERE
        if (mode == -1) block[9] = 1;
      #endif
        std::free(const_cast<char*>(block));
      #ifdef USES_FREED
        if (mode == 3) block[0] = 1;
      #endif
      #ifdef USES_NULL
        if (mode == 1) return *static_cast<volatile int*>(nullptr);
      #endif
      #ifdef THROWS
        if (mode == 1) throw THROWS();
      #endif
      #ifdef LEAKS
        *static_cast<volatile char*>(std::malloc(8)) = 1;
      #endif
      #ifdef LEAKS_MORE
        *static_cast<volatile char*>(std::malloc(8)) = 1;
      #endif
        return 0;
      })";
};

TEST_F(Baseline, DoesNotCoverAnotherKindInTheSameFunction) {
  accept({"-DUSES_NULL"});
  EXPECT_EQ(gate({"-DUSES_NULL"}).exit_code, 0);
  for (const auto& [define, finding] :
       {std::pair("-DOVERFLOWS", "buffer-overflow run"), {"-DUSES_FREED", "use-after-free run"}}) {
    for (const Arguments& defines : {Arguments{define}, Arguments{define, "-DUSES_NULL"}}) {
      EXPECT_EQ(gate(defines).exit_code, 1);
      EXPECT_THAT(new_findings(), ElementsAre(finding));
    }
  }
  gate({"-DUSES_NULL", "-DOVERFLOWS", "-DUSES_FREED"});
  EXPECT_THAT(findings(),
              ElementsAre("use-after-free run", "buffer-overflow run", "null-dereference run"));
  const json all = report()["findings"];
  EXPECT_EQ(std::set({all[0]["id"], all[1]["id"], all[2]["id"]}).size(), 3);
}

TEST_F(Baseline, DoesNotCoverAnotherPlaceButFollowsItsOwn) {
  accept({"-DOVERFLOWS"});
  source = "\n\n\n" + source;
  EXPECT_EQ(gate({"-DOVERFLOWS"}).exit_code, 0);
  const CommandResult result = gate({"-DOVERFLOWS", "-DOVERFLOWS_ELSEWHERE"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.output,
              AllOf(HasSubstr("block[9] = 1;"), HasSubstr("1 new finding, and 1 in the baseline")));
  bindsan({"accept", "--out", out, "--baseline", file});
  EXPECT_EQ(gate({"-DOVERFLOWS", "-DOVERFLOWS_ELSEWHERE"}).exit_code, 0);
}

TEST_F(Baseline, DoesNotCoverAnotherExceptionType) {
  accept({"-DTHROWS=std::bad_cast"});
  EXPECT_EQ(gate({"-DTHROWS=std::bad_cast"}).exit_code, 0);
  EXPECT_EQ(gate({"-DTHROWS=std::bad_typeid"}).exit_code, 1);
}

TEST_F(Baseline, DoesNotCoverASecondLeakOfTheSameCall) {
  accept({"-DLEAKS"});
  EXPECT_EQ(gate({"-DLEAKS"}).exit_code, 0);
  EXPECT_EQ(gate({"-DLEAKS", "-DLEAKS_MORE"}).exit_code, 1);
}

TEST_F(Baseline, DoesNotCoverAnotherUnwrittenBlock) {
  source = R"(
      #include <cstdlib>
      static int item_of(void* volatile block) { const int item = *static_cast<int*>(block); std::free(block); return item; }
      int run(int mode) {
      #ifdef READS_MORE
        if (mode == 2) return item_of(std::malloc(8));
      #endif
        return mode == 1 ? item_of(std::malloc(4)) : 0;
      })";
  accept({});
  EXPECT_EQ(gate({}).exit_code, 0);
  EXPECT_EQ(gate({"-DREADS_MORE"}).exit_code, 1);
  EXPECT_THAT(new_findings(), ElementsAre("uninitialised-read run"));
}

TEST_F(Baseline, ReplayIsJudgedTheSameWay) {
  accept({"-DOVERFLOWS"});
  const Arguments both = built_target(
      header, header + source, kFuzzingFlags + Arguments{"-DOVERFLOWS", "-DOVERFLOWS_ELSEWHERE"});
  const Arguments replay = Arguments{"replay", "--out", out, "--baseline", file} + both;
  EXPECT_EQ(bindsan(replay + Arguments{saved("p.bsan", "run(2)")}).exit_code, 0);
  EXPECT_EQ(bindsan(replay + Arguments{saved("p.bsan", "run(-1)")}).exit_code, 1);
}

TEST_F(Baseline, DoesNotCoverAnotherFunctionThatRunsOutOfMemory) {
  header =
      "extern \"C\" void first(int n);\n#ifdef ADDS\nextern \"C\" void second(int n);\n#endif\n";
  source = R"(
      int* volatile kept;
      void first(int n) { delete (kept = new int(n)); }
      #ifdef ADDS
      void second(int n) { delete (kept = new int(n)); }
      #endif)";
  accept({});
  header = "#define ADDS\n" + header;
  EXPECT_EQ(gate({}).exit_code, 1);
  EXPECT_THAT(new_findings(), ElementsAre("exception-escape second"));
}

TEST_F(Baseline, DoesNotCoverAnotherCallerOfTheSameHelper) {
  header = "extern \"C\" int first(bool last);\n";
  source = R"(
      static int items[4];
      [[gnu::noinline]] static int load(volatile int* item) { return *item; }
      [[gnu::noinline]] static int twice(int index) { return 2 * load(items + index); }
      [[gnu::noinline]] static int item(int index) { return 1 + twice(index); }
      int first(bool last) { return 1 + item(last ? 4 : 0); }
      extern "C" int second(bool last) { return 2 + item(last ? 5 : 0); })";
  accept({});
  header += "extern \"C\" int second(bool last);\n";
  EXPECT_EQ(gate({}).exit_code, 1);
  EXPECT_THAT(new_findings(), ElementsAre("buffer-overflow second"));

  // With neither accepted they are one finding, and accepting that covers both.
  fs::remove(file);
  fs::remove_all(out);
  accept({});
  EXPECT_EQ(findings().size(), 1);
  EXPECT_EQ(gate({}).exit_code, 0);
}

TEST_F(Baseline, ManyAcceptedCrashesLeaveTimeForNewCode) {
  const auto add_crashing = [&](const std::string& name) {
    header += fmt::format("extern \"C\" int {}(int n);\n", name);
    source += fmt::format("int {}(int) {{ return *static_cast<volatile int*>(nullptr); }}\n", name);
  };
  header = source = "";
  for (int i = 0; i < 80; ++i) add_crashing(fmt::format("old_{}", i));
  accept({}, "80");
  ASSERT_EQ(findings().size(), 80);
  add_crashing("zeal");
  EXPECT_EQ(gate({}, "2").exit_code, 1);
  EXPECT_THAT(new_findings(), ElementsAre("null-dereference zeal"));
}

TEST_F(Baseline, LargeCorpusLeavesTimeForNewCode) {
  for (int i = 0; i < 500; ++i) write_file(out / fmt::format("corpus/{}.bsan", i), "run(7)");
  header += "extern \"C\" void added(int n);\n";
  source += "void added(int) { std::abort(); }";
  fuzz(build({}), "20");
  EXPECT_THAT(findings(), ElementsAre("abort added"));
}

// The files of regress/released are as version 0.2.0 wrote them.
class Released : public CommandLine {
 protected:
  Released() {
    fs::create_directories(out);
    fs::copy(data / "out", out, fs::copy_options::recursive);
    fs::copy(data / "baseline.json", file);
  }

  Arguments stack(std::string_view more = "") const {
    const std::string header = read_file(data / "stack.h");
    saved("stack.h", header);
    std::string source = read_file(data / "stack.cc");
    source.insert(source.find("  if (is_strict)"), more);
    return built_target(header, source, kFuzzingFlags + Arguments{"-O0"}) +
           Arguments{"--profile", data / "stack.toml"};
  }

  static std::set<std::string> ids_in(const json& list) {
    std::set<std::string> ids;
    for (const json& finding : list) {
      ids.insert(finding["id"]);
      for (const json& other : finding["other_ids"]) ids.insert(other);
    }
    return ids;
  }

  const fs::path data = binding_folder("released");
  const fs::path file = folder.path() / "baseline.json";
  const json old_report = json::parse(read_file(data / "out/findings.json"));
};

TEST_F(Released, BaselineAndFindingsStillAcceptAllTheirBugsUnderTheSameIds) {
  for (const fs::path& baseline : {file, data / "out/findings.json"}) {
    fs::remove_all(out);
    const CommandResult result = fuzz(stack() + Arguments{"--baseline", baseline});
    EXPECT_EQ(result.exit_code, 0) << result.output;
    EXPECT_EQ(ids_in(report()["findings"]), ids_in(old_report["findings"]));
    EXPECT_THAT(report()["fixed"], IsEmpty());
  }
  bindsan({"accept", "--out", out, "--baseline", file});
  EXPECT_EQ(ids_in(json::parse(read_file(file))["findings"]), ids_in(old_report["findings"]));
  EXPECT_EQ(fuzz(stack() + Arguments{"--baseline", file}).exit_code, 0);
}

TEST_F(Released, BaselineDoesNotCoverANewBugWithAnAcceptedId) {
  fuzz(stack("  if (!is_strict) throw 1;\n") + Arguments{"--baseline", file});
  EXPECT_THAT(new_findings(), ElementsAre("exception-escape stack_check"));
}

TEST_F(Released, OutputFolderIsResumedAndMerged) {
  const fs::path merged = folder.path() / "merged";
  EXPECT_EQ(bindsan({"merge", "--out", merged, "--baseline", file, out}).exit_code, 0);
  const json again = json::parse(read_file(merged / "findings.json"));
  for (const json& old : old_report["findings"]) {
    const json same =
        *std::ranges::find(again["findings"], old["id"], [](const json& f) { return f["id"]; });
    for (const char* field : {"kind", "function", "summary", "file", "line", "program_text",
                              "stacks", "handles", "other_functions", "other_ids"})
      EXPECT_EQ(same[field], old[field]) << field;
  }
  EXPECT_EQ(again["stats"]["calls"], old_report["stats"]["calls"]);
  EXPECT_EQ(again["stats"]["corpus"], 8);

  EXPECT_EQ(fuzz(stack(), "1").errors.find("skipping"), std::string::npos);
  EXPECT_THAT(findings(),
              UnorderedElementsAre("buffer-overflow stack_from_top", "leak stack_sort",
                                   "exception-escape stack_check", "exception-escape stack_new"));
  for (const json& old : old_report["findings"])
    EXPECT_TRUE(ids_in(report()["findings"]).contains(old["id"]));
  bindsan(Arguments{"replay", "--out", merged, out / "corpus"} + stack());
  EXPECT_EQ(json::parse(read_file(merged / "replay/findings.json"))["stats"]["functions_ok"], 6);
}

}  // namespace
}  // namespace bindsan
