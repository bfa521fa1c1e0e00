#include <ATen/Context.h>
#include <ATen/ops/adaptive_avg_pool2d.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/cudnn_convolution_add_relu.h>
#include <ATen/ops/cudnn_convolution_relu.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/max_pool2d.h>
#include <c10/core/GradMode.h>
#include <c10/core/InferenceMode.h>
#include <c10/util/ScopeExit.h>

#include "bench/forward/cuda.h"
#include "bench/forward/paths.h"

namespace bindsan::bench {
namespace {

struct EagerOps {
  static at::Tensor convolve(const Convolution& layer, const at::Tensor& x) {
    at::Tensor y = at::conv2d(x, layer.weight, layer.bias, layer.stride, layer.padding());
    const std::optional<BatchNorm>& norm = layer.norm;
    return norm ? at::batch_norm(y, norm->scale, norm->shift, norm->mean, norm->variance,
                                 /*training=*/false, 0, kNormEpsilon, /*cudnn_enabled=*/true)
                : y;
  }
  static void add_to(const at::Tensor& x, const at::Tensor& other) { x.add_(other); }
  static void relu(const at::Tensor& x) { x.relu_(); }
  static at::Tensor max_pool(const at::Tensor& x, MaxPool pool) {
    return at::max_pool2d(x, pool.kernel, 2, pool.padding);
  }
  static at::Tensor average_and_flatten(const at::Tensor& x, int64_t size) {
    return at::adaptive_avg_pool2d(x, {size, size}).flatten(1);
  }
  static at::Tensor linear(const Linear& layer, const at::Tensor& x) {
    return at::linear(x, layer.weight, layer.bias);
  }
};

// One kernel in place of three or four, each of which would read and write the whole image.
struct FusedOps : EagerOps {
  static at::Tensor convolve_add_relu(const Convolution& layer, const at::Tensor& x,
                                      const at::Tensor* shortcut) {
    const std::array stride = {layer.stride, layer.stride};
    const std::array padding = {layer.padding(), layer.padding()};
    if (shortcut == nullptr) {
      return at::cudnn_convolution_relu(x, layer.weight, layer.bias, stride, padding, {1, 1}, 1);
    }
    return at::cudnn_convolution_add_relu(x, layer.weight, *shortcut, 1, layer.bias, stride,
                                          padding, {1, 1}, 1);
  }
};

at::Tensor channels_last(const at::Tensor& tensor) {
  return tensor.dim() == 4 ? tensor.contiguous(at::MemoryFormat::ChannelsLast) : tensor;
}

}  // namespace

Pass libtorch_pass(const Network& network) {
  return [network](const at::Tensor& images) {
    const c10::NoGradGuard no_gradients;
    EagerOps ops;
    return forward(network, ops, images);
  };
}

Pass tuned_pass(const Network& network, const at::Tensor& example) {
  const Network tuned = network.folded().with(
      [&](const at::Tensor& tensor) { return channels_last(tensor.to(example.options())); });
  Pass pass = [tuned](const at::Tensor& images) {
    const c10::InferenceMode inference;
    EagerOps eager;
    FusedOps fused;
    return images.is_cuda() ? forward(tuned, fused, images)
                            : forward(tuned, eager, channels_last(images));
  };
  if (!example.is_cuda()) return pass;
  at::globalContext().setBenchmarkCuDNN(true);
  const auto restore = c10::make_scope_exit([] { at::globalContext().setBenchmarkCuDNN(false); });
  return cuda().capture(pass, channels_last(example).clone());
}

}  // namespace bindsan::bench
