#include "regress/cuda/kernel.h"

namespace specimen {
namespace {

__global__ void scale(float* values, size_t size, const float* factors, size_t count) {
  const size_t i = (blockIdx.x * kThreadsInBlock) + threadIdx.x;
  if (i < size) values[i] *= factors[i % count];
}

}  // namespace

void launch_scale(float* values, size_t size, const float* factors, size_t count) {
  const size_t blocks = (size + kThreadsInBlock - 1) / kThreadsInBlock;
  if (blocks > 0) scale<<<blocks, kThreadsInBlock>>>(values, size, factors, count);
}

}  // namespace specimen
