// Calls a second on one core: bindsan with every oracle, a hand-written libFuzzer target over the
// same functions, and that target with libtorch's back-traces off. Each iteration runs all three,
// so that they meet the same machine. The counters are medians.
#include <benchmark/benchmark.h>
#include <sched.h>

#include <map>
#include <sstream>

#include "bench/fuzzing/subjects.h"
#include "harness/campaign/campaign.h"
#include "harness/support/statistics.h"

namespace bindsan::bench {
namespace {

constexpr int kSeconds = 10;

// For this process and all that it starts, so the supervisor's work counts too.
class OneCore {
 public:
  OneCore() {
    sched_getaffinity(0, sizeof before_, &before_);
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
  }
  OneCore(const OneCore&) = delete;
  OneCore& operator=(const OneCore&) = delete;
  ~OneCore() { sched_setaffinity(0, sizeof before_, &before_); }

 private:
  cpu_set_t before_{};
};

Stats run_handwritten(const std::string& target, const fs::path& library, bool is_ceiling,
                      uint64_t seed) {
  const TemporaryFolder folder;
  // The loader cannot preload a path with spaces.
  fs::create_symlink(library, folder.path() / "binding.so");
  const CommandResult result = run_command(
      {"/usr/bin/env", "-C", folder.path(), "LD_PRELOAD=./binding.so", "OMP_NUM_THREADS=1",
       "ASAN_OPTIONS=detect_leaks=0", is_ceiling ? "HANDWRITTEN_CEILING=1" : "HANDWRITTEN_PLAIN=1",
       target, "-print_funcs=0", fmt::format("-max_total_time={}", kSeconds),
       fmt::format("-seed={}", seed)});
  Stats stats;
  if (result.exit_code != 0 ||
      !(std::istringstream(result.output) >> stats.calls >> stats.calls_ok >> stats.seconds)) {
    throw std::runtime_error("the hand-written target has failed: " + result.errors);
  }
  return stats;
}

void throughput(benchmark::State& state, const std::optional<TargetOptions>& options,
                const std::string& handwritten) {
  if (!options) return state.SkipWithMessage("set the library and headers of TorchSharp");
  const PreparedTarget target(scan_target(*options));
  const OneCore pinned;
  std::map<std::string, std::vector<double>> samples;
  const auto rate_of = [&](const std::string& name, const Stats& stats) {
    const auto calls = static_cast<double>(stats.calls);
    samples[name + "_ok_percent"].push_back(100 * static_cast<double>(stats.calls_ok) / calls);
    return samples[name].emplace_back(calls / stats.seconds);
  };
  for (uint64_t seed = 1; state.KeepRunning(); ++seed) {
    const TemporaryFolder out;
    const double own = rate_of(
        "bindsan",
        run_campaign(target, OutputFolder(out.path()), {.seconds = kSeconds, .seed = seed}).stats);
    for (const std::string baseline : {"handwritten", "ceiling"}) {
      samples["times_" + baseline].push_back(
          own / rate_of(baseline, run_handwritten(handwritten, options->library,
                                                  baseline == "ceiling", seed)));
    }
  }
  for (const auto& [name, values] : samples) state.counters[name] = median(values);
}

BENCHMARK_CAPTURE(throughput, specimen, specimen_tensors(), BINDSAN_HANDWRITTEN "-specimen")
    ->Iterations(3)
    ->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(throughput, torchsharp, torchsharp_common_ops(),
                  BINDSAN_HANDWRITTEN "-common_ops")
    ->Iterations(3)
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace bindsan::bench
