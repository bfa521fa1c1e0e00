// What `bindsan watch` costs a program. Each iteration runs a workload once plain and once watched,
// so that both meet the same machine. The counters are medians over the iterations.
#include <benchmark/benchmark.h>
#include <sched.h>

#include <future>
#include <map>
#include <sstream>

#include "bench/watch/workload.h"
#include "harness/support/files.h"
#include "harness/support/process.h"
#include "harness/support/statistics.h"

namespace bindsan::bench {
namespace {

struct Cost {
  double nanoseconds = 0;
  double kilobytes = 0;
};

struct Workload {
  std::vector<std::string> target;  // As `watch` takes it.
  std::vector<std::string> command;
  // On one core, in place of in turn, so that a busy machine slows both alike.
  bool runs_side_by_side = false;
};

Cost measure(bool is_watched, const Workload& workload, int core) {
  const TemporaryFolder out;
  std::vector<std::string> command = {"/usr/bin/env", "OMP_NUM_THREADS=1"};
  if (workload.runs_side_by_side)
    command.insert(command.end(), {"taskset", "--cpu-list", std::to_string(core)});
  if (is_watched) {
    command.insert(command.end(), {BINDSAN_EXECUTABLE, "watch", "--out", out.path()});
    command.insert(command.end(), workload.target.begin(), workload.target.end());
    command.emplace_back("--");
  }
  command.insert(command.end(), workload.command.begin(), workload.command.end());
  const CommandResult result = run_command(command);
  Cost cost;
  if (result.exit_code != 0 ||
      !(std::istringstream(result.output) >> cost.nanoseconds >> cost.kilobytes)) {
    throw std::runtime_error("the workload failed: " + result.errors);
  }
  return cost;
}

void compare(benchmark::State& state, const Workload& workload) {
  std::map<std::string, std::vector<double>> samples;
  while (state.KeepRunning()) {
    const int core = sched_getcpu();
    std::future<Cost> first = std::async(std::launch::async, measure, false, workload, core);
    if (!workload.runs_side_by_side) first.wait();
    const Cost watched = measure(true, workload, core);
    const Cost plain = first.get();
    state.SetIterationTime(watched.nanoseconds / 1e9);
    samples["plain_ns"].push_back(plain.nanoseconds);
    samples["added_ns"].push_back(watched.nanoseconds - plain.nanoseconds);
    samples["added_percent"].push_back(100 * ((watched.nanoseconds / plain.nanoseconds) - 1));
    samples["added_MiB"].push_back((watched.kilobytes - plain.kilobytes) / 1024);
  }
  for (const auto& [name, values] : samples) state.counters[name] = median(values);
}

Workload shim_host(const benchmark::State& state, const std::string& kind) {
  return {.target = {"--profile", "aoti"},
          .command = {BINDSAN_WORKLOAD, kind, std::to_string(state.range(0)),
                      std::to_string(state.range(1))}};
}

void watch_call(benchmark::State& state) {
  compare(state, shim_host(state, "calls"));
  state.counters["calls"] = static_cast<double>(state.range(0) * kCallsInBatch);
}
BENCHMARK(watch_call)
    ->ArgNames({"batches", "live"})
    ->Args({5, 0})
    ->Args({100, 0})
    ->Args({5, 100'000})
    ->Args({5, 1'000'000})
    ->Iterations(3)
    ->UseManualTime();

void watch_resnet18(benchmark::State& state) { compare(state, shim_host(state, "resnet18")); }
BENCHMARK(watch_resnet18)
    ->ArgNames({"passes", "live"})
    ->Args({21, 0})
    ->Iterations(21)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);

void watch_torchsharp(benchmark::State& state, const std::string& network) {
  const char* program = std::getenv("BINDSAN_TRAINING");
  if (program == nullptr)
    return state.SkipWithMessage("set BINDSAN_TRAINING to the Training.dll of bench/watch/dotnet");
  compare(state, {.command = {"dotnet", program, network, std::to_string(state.range(0))},
                  .runs_side_by_side = true});
}

void in_three_pairs(benchmark::Benchmark* runs) {
  runs->ArgName("steps")->Iterations(3)->UseManualTime()->Unit(benchmark::kMillisecond);
}
BENCHMARK_CAPTURE(watch_torchsharp, tiny, "tiny")->Arg(4000)->Apply(in_three_pairs);
BENCHMARK_CAPTURE(watch_torchsharp, cnn, "cnn")->Arg(400)->Apply(in_three_pairs);
BENCHMARK_CAPTURE(watch_torchsharp, resnet18, "resnet18")->Arg(20)->Apply(in_three_pairs);

}  // namespace
}  // namespace bindsan::bench
