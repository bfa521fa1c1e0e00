#include "harness/trend/verdict.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace bindsan {
namespace {

struct Conditions {
  size_t benchmarks = 72;  // As many as ci/gpu runs.
  size_t runs = 10;
  double noise = 0.015;
  double newest_speed = 1;  // Of the first benchmark.
  double oldest_speed = 1;  // Of the first half of its runs.
};

// Of 200 seeded histories, the share in which any slowdown is reported.
double alarm_rate(const Conditions& conditions) {
  constexpr int kHistories = 200;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::lognormal_distribution<double> noise(0, conditions.noise);
  int alarms = 0;
  for (int i = 0; i < kHistories; ++i) {
    History history{.series = std::vector<Series>(conditions.benchmarks)};
    for (Series& series : history.series) {
      for (size_t run = 0; run < conditions.runs; ++run)
        series.runs.push_back({.rate = 500 * noise(random)});
    }
    std::vector<Measurement>& runs = history.series.front().runs;
    for (size_t run = 0; run < runs.size() / 2; ++run) runs[run].rate *= conditions.oldest_speed;
    runs.back().rate *= conditions.newest_speed;
    alarms += std::ranges::any_of(judge_newest(history, 0.05), &Verdict::is_slowdown) ? 1 : 0;
  }
  return static_cast<double>(alarms) / kHistories;
}

TEST(Trend, FlagsATenthSlower) {
  EXPECT_GE(alarm_rate({.newest_speed = 0.9}), 0.95);
  EXPECT_GE(alarm_rate({.benchmarks = 3, .runs = 2, .newest_speed = 0.9}), 0.95);
  EXPECT_GE(alarm_rate({.benchmarks = 3, .runs = 20, .noise = 0.02, .newest_speed = 0.9}), 0.95);
}

TEST(Trend, PassesReruns) {
  EXPECT_LE(alarm_rate({}), 0.05);
  EXPECT_LE(alarm_rate({.runs = 2}), 0.05);
  EXPECT_LE(alarm_rate({.benchmarks = 3, .runs = 30, .noise = 0.05}), 0.1);
}

TEST(Trend, PassesWhatIsFasterOrBelowTheThreshold) {
  EXPECT_EQ(alarm_rate({.noise = 0.001, .newest_speed = 1.5}), 0);
  EXPECT_EQ(alarm_rate({.runs = 30, .noise = 0.001, .newest_speed = 0.96}), 0);
}

TEST(Trend, AnOldChangeNeitherAlarmsNorHidesANewOne) {
  EXPECT_LE(alarm_rate({.runs = 14, .oldest_speed = 2}), 0.05);
  EXPECT_GE(alarm_rate({.runs = 14, .newest_speed = 0.9, .oldest_speed = 0.5}), 0.95);
}

bool is_slowdown(std::initializer_list<double> rates) {
  History history{.series = {{}}};
  for (const double rate : rates) history.series[0].runs.push_back({.rate = rate});
  return judge_newest(history, 0.05).at(0).is_slowdown;
}

TEST(Trend, SeesLargeChangesInShortHistories) {
  EXPECT_TRUE(is_slowdown({100, 200, 100}));
  EXPECT_TRUE(is_slowdown({100, 50, 50}));
  EXPECT_TRUE(is_slowdown({100, 101, 100, 99, 100, 200, 201, 105}));
  EXPECT_FALSE(is_slowdown({100, 101, 100, 99, 100, 200, 100}));
}

TEST(Trend, AgreesWithTheTableOfStudentsT) {
  EXPECT_NEAR(chance_above(12.706, 1), 0.025, 1e-5);
  EXPECT_NEAR(chance_above(3.365, 5), 0.01, 1e-5);
  EXPECT_NEAR(chance_above(4.144, 10), 0.001, 1e-5);
  EXPECT_NEAR(chance_above(-2.086, 20), 0.975, 1e-5);
}

}  // namespace
}  // namespace bindsan
