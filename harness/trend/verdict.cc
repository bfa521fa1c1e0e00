#include "harness/trend/verdict.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "harness/support/statistics.h"

namespace bindsan {
namespace {

constexpr double kFalseAlarms = 0.05;
// A lasting change is the usual speed once it is in most of these.
constexpr size_t kRunsForUsualRate = 5;
constexpr size_t kRunsForNoise = 30;
// What is assumed of the noise until a history shows it, and how many steps that is worth.
constexpr double kAssumedNoise = 0.01;
constexpr size_t kAssumedSteps = 6;
// A step this many times the median one was a change of the code, and is no noise.
constexpr double kLargestNoisyStep = 6;

struct Noise {
  double deviation = 0;
  int degrees = 0;
};

std::span<const Measurement> latest(std::span<const Measurement> runs, size_t count) {
  return runs.last(std::min(count, runs.size()));
}

Noise noise_of(std::span<const Measurement> earlier, const Measurement& newest) {
  const double assumed = std::max({kAssumedNoise, newest.error, earlier.back().error});
  std::vector<double> steps;
  for (size_t i = 1; i < earlier.size(); ++i) {
    steps.push_back(std::abs(std::log(earlier[i].rate / earlier[i - 1].rate)));
  }
  // Two assumed steps keep a single change in a short history from being its own measure.
  std::vector<double> typical = steps;
  typical.insert(typical.end(), 2, assumed);
  const double largest = kLargestNoisyStep * median(typical);
  std::erase_if(steps, [&](double step) { return step > largest; });
  // A step has the variance of two runs, and shares one with its neighbour.
  double squares = kAssumedSteps * assumed * assumed;
  for (const double step : steps) squares += step * step / 2;
  const size_t count = kAssumedSteps + steps.size();
  return {.deviation = std::sqrt(squares / static_cast<double>(count)),
          .degrees = static_cast<int>((2 * count / 3) + 1)};
}

Verdict judge(const Series& series, double threshold, double false_alarms) {
  const Measurement& newest = series.runs.back();
  const std::span earlier = std::span(series.runs).first(series.runs.size() - 1);
  std::vector<double> rates;
  for (const Measurement& run : latest(earlier, kRunsForUsualRate)) rates.push_back(run.rate);
  const Noise noise = noise_of(latest(earlier, kRunsForNoise), newest);
  double usual = median(rates);
  // A gain that two runs have shown is not to be lost either.
  const double gained = std::ranges::min(latest(earlier, 2), {}, &Measurement::rate).rate;
  if (std::log(gained / usual) > kLargestNoisyStep * noise.deviation) usual = gained;
  const double t = std::log(usual / newest.rate) /
                   (noise.deviation * std::sqrt(1 + (1 / static_cast<double>(rates.size()))));
  const double change = (newest.rate / usual) - 1;
  return {.series = &series,
          .usual_rate = usual,
          .change = change,
          .noise = noise.deviation,
          .is_slowdown = change < -threshold && chance_above(t, noise.degrees) < false_alarms};
}

}  // namespace

std::vector<Verdict> judge_newest(const History& history, double threshold) {
  const auto is_judged = [&](const Series& series) {
    return series.runs.size() > 1 && series.runs.back().file == history.newest_file;
  };
  const auto count = static_cast<double>(std::ranges::count_if(history.series, is_judged));
  std::vector<Verdict> verdicts;
  for (const Series& series : history.series) {
    if (is_judged(series)) verdicts.push_back(judge(series, threshold, kFalseAlarms / count));
  }
  return verdicts;
}

// Abramowitz and Stegun, 26.7.3 and 26.7.4.
double chance_above(double t, int degrees) {
  const double angle = std::atan(t / std::sqrt(degrees));
  const double cosine = std::cos(angle);
  const bool is_odd = degrees % 2 == 1;
  double sum = 0;
  double term = is_odd ? cosine : 1;
  for (int power = degrees % 2; power <= degrees - 2; power += 2) {
    sum += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  const double within =
      is_odd ? 2 / std::numbers::pi * (angle + (std::sin(angle) * sum)) : std::sin(angle) * sum;
  return (1 - within) / 2;
}

}  // namespace bindsan
