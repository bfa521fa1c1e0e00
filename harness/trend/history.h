// Google Benchmark's JSON files, as one series of runs for each benchmark on each machine.
#pragma once

#include <string>
#include <vector>

#include "harness/support/files.h"

namespace bindsan {

// One benchmark in one file.
struct Measurement {
  std::string file;
  std::string date;
  double rate = 0;   // Items, or else iterations, a second: the median of its repetitions.
  double error = 0;  // The relative standard error of that; zero if there is only one.
};

struct Series {
  std::string hardware;
  std::string name;
  std::vector<Measurement> runs;  // Oldest first.
};

struct History {
  std::vector<Series> series;  // By hardware, and then in the order of the files.
  std::string newest_file;
  std::string newest_hardware;
};

// Files are ordered by their dates, and where those are equal, as given. Throws InputError, also if
// a benchmark of the newest has failed.
History read_history(const std::vector<fs::path>& paths);

}  // namespace bindsan
