#pragma once

#include <string>

#include "bench/forward/workload.h"

namespace bindsan::bench {

struct Case {
  std::string model;
  at::Device device = at::kCPU;
  std::string path;
  std::string precision;
  int64_t batch = 1;

  at::TensorOptions options() const {
    return at::TensorOptions(device).dtype(precision == "bf16" ? at::kBFloat16 : at::kFloat);
  }
};

// Registers forward/MODEL/DEVICE/PATH/PRECISION/batch:N. `prepare` is called only if it is run, and
// an exception from it fails that benchmark.
void add_benchmark(const Case& timed, std::function<Workload()> prepare);

// Frees the latest workload, which must not outlive CUDA.
void finish_benchmarks();

}  // namespace bindsan::bench
