// A pass with its inputs, checked and ready to be timed.
#pragma once

#include <c10/core/TensorOptions.h>

#include <functional>
#include <vector>

#include "bench/forward/paths.h"

namespace bindsan::bench {

// Random images in fp32, and what the reference makes of each batch of them.
struct Examples {
  // `reference` is in fp32, and is run without TensorFloat-32.
  Examples(const Pass& reference, at::IntArrayRef shape, at::Device device);

  // On the CPU, where they take none of the device's memory.
  std::vector<at::Tensor> images;
  std::vector<at::Tensor> scores;
};

struct Workload {
  // One pass. Each call has other images than the one before.
  std::function<void()> run;
  // If there is one, it is timed in turn with `run`, to give the cost of that over this.
  std::function<void()> baseline;
};

// Empty if they agree as well as the precision and device of `like` allow.
std::string disagreement(const at::Tensor& actual, const at::Tensor& expected,
                         const at::Tensor& like);

// Throws if `pass`, on images with those options, does not agree with the reference.
std::function<void()> checked_run(const Pass& pass, const Examples& examples,
                                  at::TensorOptions options);

}  // namespace bindsan::bench
