// Exit 0 means that bindsan has looked and met no bug, and exit 1 that it has met one.
#include <fmt/format.h>

#include "regress/command_line.h"

namespace bindsan {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class Verdict : public CommandLine {
 protected:
  Arguments binding(const std::string& declarations, const std::string& source) const {
    const std::string header = "extern \"C\" {\n" + declarations + "\n}\n";
    return built_target(header, kIncludes + header + source, kFuzzingFlags);
  }

  CommandResult fuzz_alone(const Arguments& target, const char* programs = "3000") const {
    return fuzz(target + Arguments{"--jobs", "1"}, programs);
  }

  CommandResult replay(const Arguments& target, const fs::path& program) const {
    return bindsan(Arguments{"replay", "--out", folder.path() / "replayed", program} + target);
  }

  json first_finding() const { return report()["findings"].at(0); }
  std::string attachment(const char* field) const {
    return read_file(out / first_finding().value(field, ""));
  }

  static constexpr const char* kIncludes = R"(
      #include <sys/random.h>
      #include <unistd.h>
      #include <cstdlib>
      #include <cstring>
      #include <stdexcept>
      #include <thread>
      )";
};

TEST_F(Verdict, StateThatBuildsUpAcrossProgramsBecomesOneProgram) {
  const Arguments table = binding("void put(int key); int peek(bool twice);", R"(
      static int* table = static_cast<int*>(calloc(64, 4));
      static volatile int* view = table;
      static int used;
      void put(int key) {
        if (used == 64) table = static_cast<int*>(realloc(table, 1024));
        table[used++ % 64] = key;
      }
      int peek(bool) { return *view & 0; })");
  EXPECT_EQ(fuzz_alone(table).exit_code, 1);
  EXPECT_THAT(findings(), ElementsAre("use-after-free peek"));
  EXPECT_EQ(first_finding()["severity"], "high");
  EXPECT_GE(std::ranges::count(first_finding().value("program_text", ""), '\n'), 67);
  EXPECT_EQ(replay(table, out / "findings").exit_code, 1);
}

TEST_F(Verdict, CrashOnAThreadOfTheLibraryIsLaidOnTheCallThatStartedIt) {
  const Arguments log = binding("int level(int n); void flush_later(int n);", R"(
      int level(int n) { return n; }
      void flush_later(int) {
        static bool has_started;
        if (has_started) return;
        has_started = true;
        auto* block = static_cast<volatile char*>(malloc(8));
        try { std::thread([=] { usleep(300000); *block = 1; }).detach(); } catch (...) {}
        free(const_cast<char*>(block));
      })");
  // The search is over long before the thread wakes.
  EXPECT_EQ(fuzz_alone(log, "50").exit_code, 1);
  EXPECT_THAT(findings(), ElementsAre("use-after-free flush_later"));
  EXPECT_THAT(attachment("report"), HasSubstr("AddressSanitizer: heap-use-after-free"));
  EXPECT_EQ(replay(log, out / "findings").exit_code, 1);
}

TEST_F(Verdict, DamagedHeapIsOneFindingWhicheverCallNoticesIt) {
  // The allocator marks the start of a large block's red zone, and checks it when it recycles.
  const Arguments target = binding("void damage(); double left(); double right();", R"(
      static void* volatile kept;
      __attribute__((no_sanitize("address"))) void damage() {
        if (kept != nullptr) return;
        auto* mark = static_cast<volatile unsigned long*>(kept = malloc(4096));
        while (*--mark != 0xCC6E96B9CC6E96B9) {}
        *mark = 1;
      }
      extern "C" void __sanitizer_purge_allocator();
      static double tidy() {
        if (kept != nullptr) free(kept), __sanitizer_purge_allocator();
        return 0;
      }
      double left() { return tidy(); }
      double right() { return tidy() + 1; })");
  EXPECT_EQ(fuzz_alone(target).exit_code, 1);
  EXPECT_THAT(findings(), ElementsAre(testing::StartsWith("heap-corruption ")));
}

TEST_F(Verdict, ReplayWaitsForThreadsOfTheLibrary) {
  const Arguments jobs =
      binding("struct job; job* job_new(); void job_start(job* j); void job_free(job* j);", R"(
      struct job { volatile int state; };
      job* job_new() { return static_cast<job*>(calloc(1, sizeof(job))); }
      void job_start(job* j) { std::thread([=] { usleep(50000); j->state = 1; }).detach(); }
      void job_free(job* j) { free(j); })");
  for (int i = 0; i < 3; ++i) {
    EXPECT_THAT(replay(jobs, saved("p.bsan", "j = job_new()\njob_start(j)\njob_free(j)")).output,
                HasSubstr("p.bsan: use-after-free in job_start"));
  }
}

TEST_F(Verdict, RareCrashIsAFindingThatSaysHowRare) {
  const Arguments rare = binding("void roll(int n);", R"(
      void roll(int) {
        unsigned number = 0;
        getrandom(&number, sizeof number, 0);
        if (number % 20000 == 0) *static_cast<volatile int*>(nullptr) = 1;
      })");
  const CommandResult result = fuzz_alone(rare, "400000");
  EXPECT_THAT(findings(), ElementsAre("null-dereference roll"));
  EXPECT_THAT(result.output, HasSubstr("times in this run, and again in 0 of 10 fresh processes"));
  EXPECT_GT(first_finding()["times_seen"], 2);
  EXPECT_THAT(attachment("report"), HasSubstr("AddressSanitizer: SEGV"));
  EXPECT_THAT(attachment("history"), HasSubstr("roll("));

  // That it stays away is no sign that it is fixed.
  const fs::path baseline = folder.path() / "baseline.json";
  bindsan({"accept", "--out", out, "--baseline", baseline});
  EXPECT_EQ(fuzz_alone(rare + Arguments{"--baseline", baseline}, "100000").exit_code, 0);
  EXPECT_THAT(report()["fixed"], IsEmpty());
}

TEST_F(Verdict, AnyNameOfAFunctionOrEnumeratorWillDo) {
  std::string declarations = "enum side { left, null }; void choose(side where);";
  std::string source = "void choose(side where) { if (where == null) abort(); }";
  for (const char* name : {"größe", "a$b", "oom", "misuse", "finalizer"}) {
    declarations += fmt::format("void {}(int n);", name);
    source += fmt::format("void {}(int n) {{ if (n == 1) abort(); }}\n", name);
  }
  const Arguments odd = binding(declarations, source);
  fuzz_alone(odd, "500");
  EXPECT_THAT(findings(), UnorderedElementsAre("abort größe", "abort a$b", "abort oom",
                                               "abort misuse", "abort finalizer", "abort choose"));
  EXPECT_THAT(replay(odd, out / "findings").output, HasSubstr("6 findings"));
}

TEST_F(Verdict, RunInWhichOnlyAVersionSucceedsSaysWhatHoldsItBack) {
  const CommandResult result =
      fuzz_alone(binding("const char* lib_last_error(); const char* lib_version(); int lib_add(int "
                         "a); int lib_scale(int a);",
                         R"(
      static thread_local const char* error;
      const char* lib_last_error() { return error; }
      const char* lib_version() { error = nullptr; return "1"; }
      int lib_add(int) { error = "no licence"; return 1; }
      int lib_scale(int) { error = "no licence"; return 1; })"));
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.errors, AllOf(HasSubstr("next to nothing was tested: 0 of 2 functions"),
                                   HasSubstr("lib_add and 1 more: failing with \"no licence\"")));
  EXPECT_THAT(read_file(out / "junit.xml"), HasSubstr("failures=\"1\""));
  EXPECT_EQ(bindsan({"merge", "--out", folder.path() / "merged", out}).exit_code, 2);
}

TEST_F(Verdict, RunThatSkipsNearlyAllSaysSo) {
  std::string declarations = "int works(int n);";
  std::string source = "int works(int n) { return n; }";
  for (int i = 0; i < 40; ++i) {
    declarations += fmt::format("void print_{}(int n, ...);", i);
    source += fmt::format("void print_{}(int, ...) {{}}", i);
  }
  const Arguments mostly_skipped = binding(declarations, source);
  const CommandResult result = fuzz_alone(mostly_skipped);
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.output, HasSubstr("40 skipped"));
  EXPECT_THAT(result.errors, HasSubstr("print_0 and 39 more: skipped: takes a variable number"));
  EXPECT_EQ(fuzz_alone(mostly_skipped + Arguments{"--only", "works"}).exit_code, 0);
}

TEST_F(Verdict, ThreadsAndCachesAreNoLeaks) {
  for (const char* body :
       {"try { std::thread([] { usleep(300000); }).detach(); } catch (...) {}",
        "static void* ring[4096]; static unsigned next; void*& slot = ring[next++ % 4096];"
        "free(slot); slot = malloc(64);",
        "static void* volatile blocks[6];"
        "for (auto& block : blocks) if (!block) block = memset(malloc(100 << 20), 1, 100 << "
        "20);"}) {
    fs::remove_all(out);
    const CommandResult result = fuzz_alone(
        binding("void work(int n);", fmt::format("void work(int) {{ {} }}", body)), "300");
    EXPECT_EQ(result.exit_code, 0) << body << result.output << result.errors;
  }
}

TEST_F(Verdict, SlowFirstCallIsNoHang) {
  const Arguments slow = binding("void work(bool more);", R"(
      void work(bool) {
        static bool is_warm;
        if (!is_warm) usleep(1500000);
        is_warm = true;
      })");
  const CommandResult result = fuzz_alone(slow + Arguments{"--timeout", "1"}, "100");
  EXPECT_EQ(result.exit_code, 0) << result.output << result.errors;
  const fs::path program = saved("p.bsan", "work(true)");
  EXPECT_THAT(replay(slow + Arguments{"--timeout", "1"}, program).output,
              HasSubstr("raise --timeout"));
  EXPECT_EQ(replay(slow + Arguments{"--timeout", "20"}, program).exit_code, 0);
}

TEST_F(Verdict, FaultInWhatTheHostAsksFirstIsLaidOnTheProgramsCall) {
  const Arguments sized = binding(
      "struct box; box* box_new(); void box_free(box* b); int box_size(box* b); void box_set(box* "
      "b, int size);",
      R"(
      box* box_new() { return static_cast<box*>(malloc(1)); }
      void box_free(box* b) { free(b); }
      int box_size(box*) { throw std::bad_cast(); }
      void box_set(box*, int) {})");
  const fs::path profile = saved("box.toml", R"(version = 1
      rules = [{ function = "box_set", requires = "box_size(b) == size" }]
      handles.box.release = "box_free"
      )");
  EXPECT_THAT(replay(sized + Arguments{"--profile", profile},
                     saved("p.bsan", "b = box_new()\nbox_set(b, 1)"))
                  .output,
              HasSubstr("p.bsan: exception-escape in box_set"));
}

TEST_F(Verdict, ResultOfUnwrittenMemoryIsAFindingUnlessNothingWasPromised) {
  fuzz_alone(binding(R"(
      struct row;
      row* row_empty(); row* row_create(int size); row* row_ones(); row* row_half(); row* row_zeros();
      row* row_doubled(row* r); float row_sum(row* r); void row_free(row* r);
      int local_item(bool second);)",
                     R"(
      struct row { float items[2]; };
      static row* fresh() { return static_cast<row*>(malloc(sizeof(row))); }
      row* row_empty() { return fresh(); }
      row* row_create(int) { return fresh(); }
      row* row_ones() { row* r = fresh(); *r = {1, 1}; return r; }
      row* row_half() { row* r = fresh(); r->items[0] = 0.5; return r; }
      row* row_zeros() { return static_cast<row*>(calloc(1, sizeof(row))); }
      row* row_doubled(row* r) { row* d = fresh(); *d = {2 * r->items[0], 2 * r->items[1]}; return d; }
      float row_sum(row* r) { return r->items[0] + r->items[1]; }
      void row_free(row* r) { free(r); }
      int local_item(bool second) { volatile int items[200]; items[0] = 1; return items[second ? 20 : 0]; })"));
  EXPECT_THAT(findings(),
              UnorderedElementsAre("uninitialised-read row_half", "uninitialised-read local_item"));
}

TEST_F(Verdict, PrintingAndEndingTheProcessIsARefusalOnlyIfItIsChosen) {
  const CommandResult result = fuzz_alone(binding("void exits(bool now); void aborts(int n); void "
                                                  "asserts(bool now); void is_silent(bool now);"
                                                  "void terminates(bool now);",
                                                  R"(
      #include <cassert>
      #include <cstdio>
      [[gnu::noinline]] static void fail(const char* why) { fputs(why, stderr); abort(); }
      void exits(bool now) { if (now) puts("no such device"), exit(1); }
      void aborts(int n) {
        if (n < 0) fail("negative");
        if (n > 1) fail("too large");
      }
      void asserts(bool now) { assert(!now); }
      void is_silent(bool now) { if (now) abort(); }
      void terminates(bool now) { if (now) puts("working"), std::terminate(); })"),
                                          "20000");
  EXPECT_THAT(findings(), UnorderedElementsAre("abort is_silent", "abort terminates"));
  std::vector<std::string> messages;
  const json all = report();
  for (const json& refusal : all["refusals"]) messages.push_back(refusal["message"]);
  EXPECT_THAT(messages, UnorderedElementsAre("no such device", "negative", "too large",
                                             "assertion fails: !now"));
  EXPECT_THAT(result.output, HasSubstr("no such device"));
  EXPECT_LT(all["stats"]["crashes"], 100);  // A refusal costs no process.
}

TEST_F(Verdict, IntegerResultsAloneAreNoWayToReportErrors) {
  const CommandResult result = fuzz_alone(binding("int item(int index);", R"(
      #include <cstdio>
      int item(int index) { if (index < 0) fputs("bad index", stderr), exit(1); return 0; })"));
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(report()["refusals"][0]["message"], "bad index");
}

TEST_F(Verdict, FunctionThatCanReportErrorsMayNotEndTheProcess) {
  fuzz_alone(binding("const char* last_error(); void check(bool now);", R"(
      #include <cstdio>
      const char* last_error() { return nullptr; }
      void check(bool now) { if (now) fputs("check failed", stderr), abort(); })"),
             "200");
  EXPECT_THAT(findings(), ElementsAre("abort check"));
}

TEST_F(Verdict, CrashThatAnotherReadingClearsIsAQuestion) {
  const Arguments sums = binding(
      "int sum_pairs(const int* pairs, int count); int sum_far(const int* items, int count);", R"(
      int sum_pairs(const int* pairs, int count) { return count > 0 ? pairs[2 * count - 1] : 0; }
      int sum_far(const int* items, int count) { return count > 0 ? items[2 * count] : 0; })");
  const auto with_rule = [&](const std::string& rule) {
    fs::remove_all(out);
    return fuzz_alone(sums + Arguments{"--profile", saved("sums.toml", R"(version = 1
        rules = [{ param = ["pairs", "items"], length = "count + 0", otherwise = ['length = "count * 2"'] },
        )" + rule + "]")},
                      "300");
  };
  with_rule("");
  EXPECT_THAT(findings(), ElementsAre("buffer-overflow sum_far"));
  const json questions = report()["questions"];
  ASSERT_EQ(questions.size(), 1);
  EXPECT_EQ(questions[0]["function"], "sum_pairs");
  EXPECT_THAT(questions[0].value("guess", ""), HasSubstr("'pairs'"));

  const std::string skip = R"({ function = "sum_far", skip = "it is known" },)";
  EXPECT_EQ(with_rule(skip).exit_code, 0);
  EXPECT_EQ(with_rule(skip + questions[0].value("rule", "")).exit_code, 0);
  EXPECT_THAT(report()["questions"], IsEmpty());
  EXPECT_EQ(with_rule(skip + R"({ param = "pairs", otherwise = [] })").exit_code, 1);
}

TEST_F(Verdict, WorstComesFirstAndTheTerminalEndsWithIt) {
  std::string declarations =
      "void a_extreme(int n); void b_null(bool now); void c_write(bool now); void d_memory(bool "
      "now);"
      "int e_guarded(bool now); int f_guarded(bool now);";
  std::string source = R"(
      static volatile char bytes[8];
      void a_extreme(int n) { if (n == 2147483647) bytes[n & 8] = 1; }
      void b_null(bool now) { if (now) *static_cast<volatile int*>(nullptr) = 1; }
      void c_write(bool now) { bytes[now ? 8 : 0] = 1; }
      void d_memory(bool) { int* volatile block = new int; delete block; }
      #define GUARDED try { if (now) throw std::bad_cast(); } catch (const std::runtime_error&) {} return 0;
      int e_guarded(bool now) { GUARDED }
      int f_guarded(bool now) { GUARDED }
      )";
  for (int i = 0; i < 60; ++i) {
    declarations += fmt::format("void g_{}(bool now);", i);
    source += fmt::format("void g_{}(bool now) {{\n if (now) throw 1; }}\n", i);
  }
  const std::string output = fuzz_alone(binding(declarations, source), "40000").output;
  const std::vector<std::string> ranked = findings();
  ASSERT_EQ(ranked.size(), 65);
  EXPECT_THAT(std::span(ranked).first(2),
              ElementsAre("buffer-overflow c_write", "null-dereference b_null"));
  EXPECT_THAT(std::span(ranked).last(2),
              ElementsAre("buffer-overflow a_extreme", "exception-escape d_memory"));
  const json all = report()["findings"];
  EXPECT_EQ(all.front()["severity"], "high");
  EXPECT_EQ(all.back()["severity"], "low");
  EXPECT_THAT(all[2].value("fix", ""),
              HasSubstr("catches only std::runtime_error, and misses std::bad_cast"));
  EXPECT_EQ(all[2]["other_functions"].size(), 1);
  EXPECT_THAT(all[3].value("fix", ""), HasSubstr("no exception handler"));
  EXPECT_EQ(all[3]["source"], "if (now) throw 1; }");
  EXPECT_LT(std::ranges::count(output, '\n'), 120);
  EXPECT_THAT(output.substr(output.rfind("Fix first:")), HasSubstr("buffer-overflow in c_write"));
}

TEST_F(Verdict, NoCommandOverwritesAnothersReport) {
  const Arguments faulty = target("status", "counts_elements");
  const auto command_of = [&](const char* file) {
    return json::parse(read_file(out / file))["command"];
  };
  bindsan(Arguments{"check", "--out", out} + faulty);
  EXPECT_EQ(command_of("findings.json"), "check");
  fuzz(faulty);
  EXPECT_EQ(command_of("check/findings.json"), "check");
  const std::string campaign = read_file(out / "findings.json");
  EXPECT_THAT(bindsan(Arguments{"check", "--out", out} + faulty).output,
              HasSubstr("check/findings.json"));
  bindsan(Arguments{"watch", "--out", out} + faulty + Arguments{"--", "true"});
  bindsan(Arguments{"replay", "--out", out, out / "findings"} + faulty);
  EXPECT_EQ(read_file(out / "findings.json"), campaign);
  EXPECT_EQ(command_of("watch/findings.json"), "watch");
  EXPECT_THAT(
      bindsan({"accept", "--out", out, "--baseline", folder.path() / "baseline.json"}).output,
      AllOf(HasSubstr("replay/findings.json"), HasSubstr("holds 1 accepted")));
  bindsan({"merge", "--out", out, out / "replay"});
  EXPECT_EQ(read_file(out / "fuzz/findings.json"), campaign);
}

}  // namespace
}  // namespace bindsan
