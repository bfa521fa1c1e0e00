// What each signal that guides the search is worth. `without` names the one that is off.
#include <benchmark/benchmark.h>

#include <map>

#include "bench/fuzzing/subjects.h"
#include "harness/campaign/campaign.h"
#include "harness/finding/finding.h"
#include "harness/support/statistics.h"
#include "regress/variants.h"

namespace bindsan::bench {
namespace {

const std::vector<std::pair<std::string, Guidance>> kGuidances = {
    {"nothing", {}},
    {"edges", {.edges = false}},
    {"operators", {.operators = false}},
    {"accepted_themes", {.accepted_themes = false}}};

// Each iteration has a seed of its own. The counters are medians.
void time_to_fault(benchmark::State& state, const PlantedFault& fault, Guidance guidance) {
  constexpr double kPatience = 20;
  const PreparedTarget target(scan_target(
      {.library = variant_library("specimen", fault.name), .profile = specimen_profile()}));
  std::vector<double> milliseconds;
  for (uint64_t seed = 1; state.KeepRunning(); ++seed) {
    double seconds = kPatience;
    const TemporaryFolder out;
    run_campaign(target, OutputFolder(out.path()),
                 {.seconds = kPatience, .seed = seed, .guidance = guidance},
                 {.on_progress = [&](const Stats& /*stats*/,
                                     size_t /*findings*/) { return seconds == kPatience; },
                  .on_observation =
                      [&](const Observation& finding) {
                        if (finding.blame == Blame::Binding)
                          seconds = std::min(seconds, finding.seconds_to_find);
                      }});
    state.SetIterationTime(seconds);
    milliseconds.push_back(1000 * seconds);
  }
  state.counters["median_ms"] = median(milliseconds);
}

// Planted faults are shallow, so it is on real bindings that the signals differ.
void reach(benchmark::State& state, const std::optional<TargetOptions>& options,
           Guidance guidance) {
  constexpr double kSeconds = 90;
  if (!options) return state.SkipWithMessage("set the library and headers of this binding");
  const PreparedTarget target(scan_target(*options));
  std::map<std::string, std::vector<double>> samples;
  for (uint64_t seed = 1; state.KeepRunning(); ++seed) {
    const TemporaryFolder out;
    const Report report = run_campaign(target, OutputFolder(out.path()),
                                       {.seconds = kSeconds, .seed = seed, .guidance = guidance});
    samples["findings"].push_back(static_cast<double>(findings_of(report.observations).size()));
    samples["functions_ok"].push_back(static_cast<double>(report.stats.functions_ok));
    samples["ok_percent"].push_back(100.0 * static_cast<double>(report.stats.calls_ok) /
                                    static_cast<double>(report.stats.calls));
  }
  for (const auto& [name, values] : samples) state.counters[name] = median(values);
}

[[maybe_unused]] const bool kAreRegistered = [] {
  for (const auto& [name, guidance] : kGuidances) {
    for (const PlantedFault& fault : planted_faults("specimen")) {
      benchmark::RegisterBenchmark(fmt::format("time_to_fault/{}/without:{}", fault.name, name),
                                   time_to_fault, fault, guidance)
          ->Iterations(10)
          ->UseManualTime()
          ->Unit(benchmark::kMillisecond);
    }
    for (const auto& [subject, options] : {std::pair("torchsharp", torchsharp()),
                                           {"tch", tch()},
                                           {"aoti", TargetOptions{.profile = "aoti"}}}) {
      benchmark::RegisterBenchmark(fmt::format("reach/{}/without:{}", subject, name), reach,
                                   options, guidance)
          ->Iterations(3)
          ->Unit(benchmark::kSecond);
    }
  }
  return true;
}();

}  // namespace
}  // namespace bindsan::bench
