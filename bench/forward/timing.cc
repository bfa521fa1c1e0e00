#include "bench/forward/timing.h"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <chrono>

#include "bench/forward/cuda.h"
#include "harness/support/statistics.h"
#include "harness/support/text.h"

namespace bindsan::bench {
namespace {

using Clock = std::chrono::steady_clock;

// Google Benchmark calls a benchmark many times over. Only one is kept, so that the peak memory is
// its own.
std::string prepared_name;
Workload prepared;

double time_on(at::Device device, const std::function<void()>& work) {
  if (device.is_cuda()) return cuda().time(work);
  const Clock::time_point start = Clock::now();
  work();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void warm_up(const Case& timed) {
  constexpr double kSeconds = 0.05;
  if (timed.device.is_cuda()) cuda().reset_peak_memory();
  for (double seconds = 0; seconds < kSeconds;) seconds += time_on(timed.device, prepared.run);
}

// Adds ratios of the run's time to the baseline's, and returns the run's mean time. Whichever comes
// second has the warmer caches, so they take turns.
double time_against_baseline(at::Device device, std::vector<double>& ratios) {
  constexpr int kPairs = 2;
  double total = 0;
  for (int pair = 0; pair < kPairs; ++pair) {
    const double before = pair % 2 == 0 ? time_on(device, prepared.baseline) : 0;
    const double seconds = time_on(device, prepared.run);
    ratios.push_back(seconds / (pair % 2 == 0 ? before : time_on(device, prepared.baseline)));
    total += seconds;
  }
  return total / kPairs;
}

void measure(benchmark::State& state, const Case& timed) {
  std::vector<double> ratios;
  while (state.KeepRunning()) {
    state.SetIterationTime(prepared.baseline ? time_against_baseline(timed.device, ratios)
                                             : time_on(timed.device, prepared.run));
  }
  state.SetItemsProcessed(state.iterations() * timed.batch);
  if (!ratios.empty()) state.counters["boundary_percent"] = 100 * (median(ratios) - 1);
  if (timed.device.is_cuda()) {
    state.counters["peak_device_MiB"] = static_cast<double>(cuda().peak_memory() >> 20);
  }
}

}  // namespace

void add_benchmark(const Case& timed, std::function<Workload()> prepare) {
  const std::string name =
      fmt::format("forward/{}/{}/{}/{}/batch:{}", timed.model, timed.device.str(), timed.path,
                  timed.precision, timed.batch);
  benchmark::RegisterBenchmark(name,
                               [=, prepare = std::move(prepare)](benchmark::State& state) {
                                 try {
                                   if (prepared_name != name) {
                                     finish_benchmarks();
                                     prepared = prepare();
                                     warm_up(timed);
                                     prepared_name = name;
                                   }
                                   measure(state, timed);
                                 } catch (const std::exception& error) {
                                   state.SkipWithError(printable(first_line(error.what())));
                                 }
                               })
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

void finish_benchmarks() {
  prepared = {};
  prepared_name.clear();
}

}  // namespace bindsan::bench
