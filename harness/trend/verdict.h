// Whether the newest run of a benchmark is slower than those before it.
//
// Reruns differ by more than the repetitions inside one run do, so the noise is taken from the
// steps between earlier runs, and a t-test asks whether the newest could be one more of them.
#pragma once

#include <vector>

#include "harness/trend/history.h"

namespace bindsan {

struct Verdict {
  const Series* series = nullptr;
  double usual_rate = 0;
  double change = 0;  // -0.1 is a tenth fewer items a second.
  double noise = 0;   // The relative standard deviation of a run.
  bool is_slowdown = false;
};

// One for each benchmark of the newest file that has an earlier run on the same hardware. If none
// has changed, the chance that any is called a slowdown is under 5%, whatever the threshold.
std::vector<Verdict> judge_newest(const History& history, double threshold);

// The chance that Student's t with so many degrees of freedom is above `t`.
double chance_above(double t, int degrees);

}  // namespace bindsan
