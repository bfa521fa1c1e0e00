// All that the benchmarks need of CUDA.
#pragma once

#include <map>
#include <string>

#include "bench/forward/paths.h"

namespace bindsan::bench {

struct Cuda {
  // The card, and the versions of its software. Empty if there is no GPU, or the benchmarks were
  // built without CUDA; the rest must then not be called.
  std::map<std::string, std::string> description;
  // The seconds between two events, one before `work` and one after all that it has launched.
  double (*time)(const std::function<void()>& work) = nullptr;
  // Empties libtorch's cache first.
  void (*reset_peak_memory)() = nullptr;
  // What libtorch has reserved, which includes the private memory of graphs.
  size_t (*peak_memory)() = nullptr;
  // A pass that copies its images to `input`, and replays a graph of `pass` on that.
  Pass (*capture)(const Pass& pass, const at::Tensor& input) = nullptr;
};

const Cuda& cuda();

}  // namespace bindsan::bench
