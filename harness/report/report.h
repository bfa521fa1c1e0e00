// What a command has found. Every format is written from this.
#pragma once

#include <algorithm>
#include <vector>

#include "harness/finding/observation.h"
#include "harness/report/coverage.h"
#include "harness/report/memory_profile.h"
#include "harness/report/stats.h"

namespace bindsan {

// A place at which the library prints an error and ends the process, having no other way.
struct Refusal {
  std::string function;
  std::string message;
  std::string file;
  uint32_t line = 0;

  bool operator==(const Refusal&) const = default;
};

struct Report {
  std::vector<Observation> observations;
  Stats stats;
  std::vector<Observation> fixed;   // Those of the baseline that were shown to be gone.
  std::set<std::string> tried_ids;  // Those of the baseline whose programs were run.
  std::vector<Refusal> refusals;
  std::string command;                // That has saved it.
  std::vector<MemoryProfile> memory;  // Of `watch`, the largest first. It is not read back.
  // Of `fuzz`, and not read back either: for each of the library's counters, whether it has
  // counted.
  std::vector<bool> edges_taken;
  Coverage coverage;

  bool has_new() const {
    return std::ranges::count(observations, Status::New, &Observation::status) > 0;
  }
};

}  // namespace bindsan
