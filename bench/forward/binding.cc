#include "bench/forward/binding.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/adaptive_avg_pool2d.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/max_pool2d.h>

#include "regress/specimen/boundary.h"

using at::Tensor;
using specimen::barrier;

const char* fb_last_error() { return sp_last_error(); }

void fb_release(Tensor* tensor) {
  barrier([&] { delete tensor; });
}

Tensor* fb_alias(const Tensor* x) {
  return barrier([&] { return new Tensor(*x); });
}

Tensor* fb_conv2d(const Tensor* x, const Tensor* weight, const Tensor* bias, int64_t stride,
                  int64_t padding) {
  return barrier([&] { return new Tensor(at::conv2d(*x, *weight, *bias, stride, padding)); });
}

Tensor* fb_batch_norm(const Tensor* x, const Tensor* scale, const Tensor* shift, const Tensor* mean,
                      const Tensor* variance, double epsilon) {
  return barrier([&] {
    return new Tensor(at::batch_norm(*x, *scale, *shift, *mean, *variance, /*training=*/false, 0,
                                     epsilon, /*cudnn_enabled=*/true));
  });
}

void fb_add_to(const Tensor* x, const Tensor* other) {
  barrier([&] { x->add_(*other); });
}

void fb_relu(const Tensor* x) {
  barrier([&] { x->relu_(); });
}

Tensor* fb_max_pool2d(const Tensor* x, int64_t kernel, int64_t stride, int64_t padding) {
  return barrier([&] { return new Tensor(at::max_pool2d(*x, kernel, stride, padding)); });
}

Tensor* fb_adaptive_avg_pool2d(const Tensor* x, int64_t size) {
  return barrier([&] { return new Tensor(at::adaptive_avg_pool2d(*x, {size, size})); });
}

Tensor* fb_flatten(const Tensor* x) {
  return barrier([&] { return new Tensor(x->flatten(1)); });
}

Tensor* fb_linear(const Tensor* x, const Tensor* weight, const Tensor* bias) {
  return barrier([&] { return new Tensor(at::linear(*x, *weight, *bias)); });
}
