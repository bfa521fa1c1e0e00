// The ways in which one network is run.
#pragma once

#include <functional>

#include "bench/forward/network.h"

namespace bindsan::bench {

// From a batch of images to their scores, which last until the next pass.
using Pass = std::function<at::Tensor(const at::Tensor&)>;

// For these two, the weights are already on the device and of the dtype that the images will be.
// One operator at a time, with libtorch's defaults and no gradients: what PyTorch's eager mode
// does.
Pass libtorch_pass(const Network& network);
// The same operators, each called through a C binding.
Pass binding_pass(const Network& network);

// For these two, the weights are as make_network gives them.
// Only for images like `example`.
Pass tuned_pass(const Network& network, const at::Tensor& example);
// In fp32 on the CPU. The network averages its image to a single pixel.
Pass onnxruntime_pass(const Network& network);

}  // namespace bindsan::bench
