#include <gmock/gmock.h>

#include "regress/hosts/slab_runs.h"

namespace bindsan {
namespace {

using nlohmann::json;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kSlabHost = BINDSAN_HOSTS "/slab-host";

// The bytes at that moment, by the marks of the lines.
std::map<std::string, int> bytes_at(const WatchedRun& run, const char* moment) {
  std::map<std::string, int> bytes;
  for (const json& line : run.report.at("memory").at(0).at("lines")) {
    if (const int held = line.at(moment).at("bytes")) bytes[mark_of(line)] += held;
  }
  return bytes;
}

using Bytes = std::map<std::string, int>;

TEST(WatchMemory, GivesEachLeakItsLineAboveTheWrapperAndRanksByBytes) {
  const WatchedRun run(slab({"--leaks"}), {kSlabHost, "leak"});
  EXPECT_THAT(leaks_of(run), ElementsAre("large 15000/5", "small 20/5", "twin 4/1", "twin 4/1"))
      << run.errors;
  EXPECT_NE(run.findings.at(2).id, run.findings.at(3).id);
  EXPECT_EQ(bytes_at(run, "peak"), (Bytes{{"spike", 100'000}, {"large", 15'000}, {"small", 20}}));
  const json& memory = run.report.at("memory").at(0);
  EXPECT_EQ(memory.at("timeline").back().at("bytes"), 15'028);
  EXPECT_EQ(memory.at("lines").at(1).at("growth").back(), 15'000);
}

TEST(WatchMemory, CountsSharedStorageOnceAndFollowsAResize) {
  const WatchedRun run(slab({"--leaks"}), {kSlabHost, "share"});
  EXPECT_THAT(leaks_of(run), ElementsAre("second 1000/1", "resized 500/1", "third 0/1"));
  EXPECT_EQ(run.report.at("memory").at(0).at("peak").at("bytes"), 1500);
}

TEST(WatchMemory, TellsADevicesTensorsFromItsCache) {
  const WatchedRun run(slab(), {kSlabHost, "device"});
  const json& memory = run.report.at("memory").at(0);
  EXPECT_EQ(memory.at("end").at("bytes"), 320);
  EXPECT_EQ(memory.at("end").at("device_bytes"), 300);
  EXPECT_EQ(memory.at("timeline").back().at("device_used"), 300);
  EXPECT_EQ(memory.at("timeline").back().at("device_cached"), 7000);
  EXPECT_THAT(run.errors, HasSubstr("cached on devices"));
}

TEST(WatchMemory, WritesFlameGraphsWhoseWeightsAreTheBytes) {
  const WatchedRun run(slab(), {kSlabHost, "share"});
  const json file = json::parse(read_file(run.out.path() / "memory.speedscope.json"));
  const json& end = file.at("profiles").at(1);
  EXPECT_EQ(end.at("unit"), "bytes");
  EXPECT_EQ(end.at("weights"), json({1000, 500}));
  const json& stack = end.at("samples").at(0);
  EXPECT_EQ(mark_of(file.at("shared").at("frames").at(stack.at(stack.size() - 2).get<int>())),
            "second");
}

TEST(WatchMemory, NamesPythonsOwnLines) {
  const WatchedRun run(slab({"--leaks"}), {"python3", BINDSAN_HOST_SOURCES "/slab_host.py", kSlab});
  EXPECT_THAT(leaks_of(run), ElementsAre("large 6000/3", "small 30/3")) << run.errors;
  EXPECT_THAT(run.findings.at(0).stack("created").functions, Contains("train"));
}

TEST(WatchMemory, TellsLeaksInCSharpFromWhatWaitsForAFinalizer) {
  const Arguments command = dotnet_slab_host("Leaky");
  // In optimised code, the wrapper has no frame pointer.
  for (const char* tiers : {"1", "0"}) {
    setenv("DOTNET_TieredCompilation", tiers, 1);
    const WatchedRun run(slab({"--leaks"}), command);
    EXPECT_THAT(leaks_of(run), ElementsAre("large 800000/10", "middle 700/1", "small 40/10"))
        << tiers << run.errors;
    EXPECT_EQ(bytes_at(run, "waiting"), (Bytes{{"dropped", 5000}}));
  }
  unsetenv("DOTNET_TieredCompilation");
}

TEST(WatchMemory, RunsNoFinalizerUnlessAsked) {
  const WatchedRun run(slab(), dotnet_slab_host("Leaky"));
  EXPECT_EQ(run.exit_code, 0) << run.errors;
  EXPECT_THAT(run.output, IsEmpty());
  EXPECT_EQ(bytes_at(run, "end")["dropped"], 5000);
}

TEST(WatchBaseline, AcceptsItsOwnFindingsAndNoOthers) {
  const WatchedRun first(slab({"--leaks"}), {kSlabHost, "leak"});
  const std::string baseline = first.out.path() / "baseline.json";
  ASSERT_EQ(
      run_command({BINDSAN_EXECUTABLE, "accept", "--out", first.out.path(), "--baseline", baseline})
          .exit_code,
      0);
  const Arguments options = slab({"--leaks", "--baseline", baseline});

  const WatchedRun same(options, {kSlabHost, "leak"});
  EXPECT_EQ(same.exit_code, 0) << same.errors;
  EXPECT_THAT(same.errors, HasSubstr("0 new findings, and 4 in the baseline"));
  EXPECT_THAT(same.errors, Not(HasSubstr("handle-leak")));
  EXPECT_EQ(same.findings.size(), 4);
  EXPECT_EQ(WatchedRun(options, {"sh", "-c", "\"$0\" leak; exit 7", kSlabHost}).exit_code, 7);
  EXPECT_EQ(WatchedRun(options, {kSlabHost, "share"}).exit_code, 1);
}

}  // namespace
}  // namespace bindsan
