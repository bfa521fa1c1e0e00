// `bindsan-bench` and `bindsan trend`, as people run them.
#include <fmt/format.h>

#include "regress/command_line.h"

namespace bindsan {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Benchmarks : public CommandLine {
 protected:
  CommandResult bench(const Arguments& arguments) const {
    return run_command(Arguments{BINDSAN_BIN_FOLDER "/bindsan-bench", "--benchmark_min_time=1x",
                                 "--benchmark_repetitions=3",
                                 "--benchmark_out=" + results.string()} +
                       arguments);
  }

  CommandResult bench_program(std::string_view text, const Arguments& more = {}) const {
    const fs::path target = folder.path() / "target";
    bindsan({"scan", "--profile", "aoti", "--write-target", target});
    return bench(Arguments{"--target", target, "--program", saved("mine.bsan", text)} + more);
  }

  // A run on that day of January, with repetitions that are 1% apart.
  std::string run_file(int day, double rate, const std::string& card = "H100",
                       const std::string& name = "forward/net") const {
    json runs = json::array();
    for (const double factor : {0.99, 1.0, 1.01})
      runs.push_back({{"name", name}, {"items_per_second", rate * factor}});
    const json context = {{"date", fmt::format("2027-01-{:02}T12:00:00+01:00", day)},
                          {"num_cpus", 16},
                          {"card", card}};
    return saved(fmt::format("history/{}.json", 99 - day).c_str(),
                 json{{"context", context}, {"benchmarks", runs}}.dump());
  }

  CommandResult trend(const Arguments& more = {}) const {
    return bindsan(Arguments{"trend", "--out", out, folder.path() / "history"} + more);
  }

  const fs::path results = folder.path() / "history/results.json";
};

TEST_F(Benchmarks, TimeEveryPathOnTheCpuAndGiveWhatTrendReads) {
  const CommandResult result = bench({"--benchmark_filter=small/cpu/.*batch:1"});
  ASSERT_EQ(result.exit_code, 0) << result.output << result.errors;
  EXPECT_THAT(result.errors,
              testing::ContainsRegex("small .* libtorch .* binding .*% . tuned .* onnxruntime"));
  const json first = json::parse(read_file(results));
  EXPECT_EQ(first["benchmarks"][0]["name"], "forward/small/cpu/libtorch/fp32/batch:1/manual_time");
  EXPECT_GT(first["benchmarks"][0]["items_per_second"], 0);
  EXPECT_THAT(first["context"]["libtorch"], testing::StartsWith("2."));
  saved("history/same.json", "\xEF\xBB\xBF" + first.dump());
  EXPECT_THAT(trend().output, HasSubstr("0 slowdowns in 4 benchmarks"));
}

TEST_F(Benchmarks, FailIfNoneIsRun) {
  EXPECT_EQ(bench({"--benchmark_filter=absent"}).exit_code, 2);
  EXPECT_FALSE(fs::exists(results));
}

TEST_F(Benchmarks, TimeTheEndOfAProgram) {
  const std::string text = R"(t = aoti_torch_aten_full([4, 4], 1, float32, null, null, null)
                              u = aoti_torch_cpu_abs(t)
                              aoti_torch_cpu_permute(u, [1, 0]))";
  const CommandResult result = bench_program(text, {"--calls", "2", "--shape", "4"});
  EXPECT_EQ(result.exit_code, 0) << result.errors;
  EXPECT_THAT(result.output, HasSubstr("forward/mine/cpu/program/own/batch:4"));
  for (const char* last :
       {"aoti_torch_cpu_permute(u, [5])", "aoti_torch_delete_tensor_object(u)"}) {
    const CommandResult failing = bench_program(text + "\n" + last);
    EXPECT_EQ(failing.exit_code, 2);
    EXPECT_THAT(failing.errors, HasSubstr("mine.bsan: call 4, of aoti_torch_"));
  }
}

TEST_F(Benchmarks, CheckAProgramAgainstItsReference) {
  const auto expecting = [&](const char* numbers) {
    return bench_program(
        "t = aoti_torch_aten_full([2], -3, float32, null, null, null)\naoti_torch_cpu_abs(t)",
        {"--expect", saved("right.txt", numbers)});
  };
  EXPECT_EQ(expecting("[3.0, 3]").exit_code, 0);
  EXPECT_THAT(expecting("3 3.1").errors, HasSubstr("differs from the fp32 reference"));
}

TEST_F(Benchmarks, TimeATorchScriptFile) {
  const fs::path script = saved("my net.pt", torchscript_sample());
  const CommandResult result = bench({"--script", script, "--shape", "2,5"});
  EXPECT_EQ(result.exit_code, 0) << result.output << result.errors;
  EXPECT_THAT(result.output, HasSubstr("forward/my net/cpu/torchscript/bf16/batch:2"));
  const CommandResult other = bench({"--script", saved("text.pt", "no archive")});
  EXPECT_EQ(other.exit_code, 2);
  EXPECT_THAT(other.errors, HasSubstr("text.pt: is no TorchScript file"));
}

TEST_F(Benchmarks, TrendReadsNumbersThatAreNotFinite) {
  run_file(1, 1000, "H100", "NaN");
  const fs::path newest = run_file(2, 1000, "H100", "NaN");
  std::string text = read_file(newest);
  write_file(newest,
             text.insert(text.find("\"items_per"), R"("cv": NaN, "a": -Infinity, "b": Infinity,)"));
  EXPECT_EQ(trend().exit_code, 0);
  write_file(newest, text.replace(text.find("990.0"), 5, "Infinity"));
  EXPECT_THAT(trend().errors, HasSubstr("\"NaN\" has no speed"));
}

TEST_F(Benchmarks, TrendFailsOnASlowdownOfTheNewestRun) {
  int day = 0;
  for (const double rate : {1000, 1012, 991, 1005, 984, 1009, 996}) run_file(++day, rate);
  EXPECT_EQ(trend().exit_code, 0);
  run_file(++day, 900);
  const CommandResult slower = trend();
  EXPECT_EQ(slower.exit_code, 1);
  EXPECT_THAT(slower.output, HasSubstr("slower: forward/net: 900/s, -9.6% against 996/s"));
  EXPECT_THAT(read_file(out / "trend.html"),
              AllOf(HasSubstr("<svg"), HasSubstr("\"slowdown\""), Not(HasSubstr("http"))));
  EXPECT_EQ(trend({"--threshold", "15"}).exit_code, 0);
}

TEST_F(Benchmarks, TrendNeverComparesOtherHardware) {
  run_file(1, 1000);
  run_file(2, 300, "T4");
  const CommandResult alone = trend();
  EXPECT_EQ(alone.exit_code, 2);
  EXPECT_THAT(alone.errors, HasSubstr("nothing was compared"));
  run_file(3, 1001);
  run_file(4, 299, "T4");
  EXPECT_EQ(trend().exit_code, 0);
}

TEST_F(Benchmarks, TrendKeepsNamesAsTextAndRefusesOtherFiles) {
  for (const int day : {1, 2}) run_file(day, 10, "<script>", "</b><script>");
  EXPECT_EQ(trend().exit_code, 0);
  EXPECT_THAT(read_file(out / "trend.html"), Not(HasSubstr("<script")));
  for (const std::string& text : {std::string("{"), std::string("{}"), std::string(100'000, '[')}) {
    saved("history/bad.json", text);
    const CommandResult result = trend();
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_THAT(result.errors, HasSubstr("bad.json: is not the output of Google Benchmark"));
  }
}

}  // namespace
}  // namespace bindsan
