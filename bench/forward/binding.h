// A C binding of libtorch in the usual style: a heap handle for each tensor, an exception barrier
// in each function, and an error that the host polls after every call.
#pragma once

#include <cstdint>

namespace at {
class Tensor;
}

extern "C" {

// Why this thread's latest call failed, or null.
const char* fb_last_error();
void fb_release(at::Tensor* tensor);

at::Tensor* fb_alias(const at::Tensor* x);
at::Tensor* fb_conv2d(const at::Tensor* x, const at::Tensor* weight, const at::Tensor* bias,
                      int64_t stride, int64_t padding);
at::Tensor* fb_batch_norm(const at::Tensor* x, const at::Tensor* scale, const at::Tensor* shift,
                          const at::Tensor* mean, const at::Tensor* variance, double epsilon);
void fb_add_to(const at::Tensor* x, const at::Tensor* other);
void fb_relu(const at::Tensor* x);
at::Tensor* fb_max_pool2d(const at::Tensor* x, int64_t kernel, int64_t stride, int64_t padding);
at::Tensor* fb_adaptive_avg_pool2d(const at::Tensor* x, int64_t size);
at::Tensor* fb_flatten(const at::Tensor* x);
at::Tensor* fb_linear(const at::Tensor* x, const at::Tensor* weight, const at::Tensor* bias);

}  // extern "C"
