#include <c10/core/GradMode.h>

#include <memory>
#include <stdexcept>

#include "bench/forward/binding.h"
#include "bench/forward/paths.h"

namespace bindsan::bench {
namespace {

struct Release {
  void operator()(at::Tensor* tensor) const { fb_release(tensor); }
};
using Handle = std::unique_ptr<at::Tensor, Release>;

void poll_error() {
  if (const char* error = fb_last_error()) throw std::runtime_error(error);
}

Handle checked(at::Tensor* result) {
  poll_error();
  return Handle(result);
}

struct BindingOps {
  static Handle convolve(const Convolution& layer, const Handle& x) {
    Handle y =
        checked(fb_conv2d(x.get(), &layer.weight, &layer.bias, layer.stride, layer.padding()));
    const std::optional<BatchNorm>& norm = layer.norm;
    if (!norm) return y;
    return checked(fb_batch_norm(y.get(), &norm->scale, &norm->shift, &norm->mean, &norm->variance,
                                 kNormEpsilon));
  }
  static void add_to(const Handle& x, const Handle& other) {
    fb_add_to(x.get(), other.get());
    poll_error();
  }
  static void relu(const Handle& x) {
    fb_relu(x.get());
    poll_error();
  }
  static Handle max_pool(const Handle& x, MaxPool pool) {
    return checked(fb_max_pool2d(x.get(), pool.kernel, 2, pool.padding));
  }
  static Handle average_and_flatten(const Handle& x, int64_t size) {
    return checked(fb_flatten(checked(fb_adaptive_avg_pool2d(x.get(), size)).get()));
  }
  static Handle linear(const Linear& layer, const Handle& x) {
    return checked(fb_linear(x.get(), &layer.weight, &layer.bias));
  }
};

}  // namespace

Pass binding_pass(const Network& network) {
  return [network](const at::Tensor& images) {
    const c10::NoGradGuard no_gradients;
    BindingOps ops;
    return *forward(network, ops, checked(fb_alias(&images)));
  };
}

}  // namespace bindsan::bench
