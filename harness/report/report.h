// What a command has found. Every format is written from this.
#pragma once

#include <algorithm>
#include <vector>

#include "harness/finding/observation.h"
#include "harness/report/stats.h"

namespace bindsan {

struct Report {
  std::vector<Observation> observations;
  Stats stats;
  std::vector<Observation> fixed;  // Those of the baseline that were shown to be gone.
  std::string command;             // That has saved it.

  bool has_new() const {
    return std::ranges::count(observations, Status::New, &Observation::status) > 0;
  }
};

}  // namespace bindsan
