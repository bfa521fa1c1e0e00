#include "regress/cuda/kernel.h"

namespace specimen {
namespace {

__global__ void scale(float* values, size_t count, const float* factors, size_t factor_count) {
  const size_t i = (blockIdx.x * kThreadsInBlock) + threadIdx.x;
  if (i < count) values[i] *= factors[i % factor_count];
}

}  // namespace

void launch_scale(float* values, size_t count, const float* factors, size_t factor_count) {
  const size_t blocks = (count + kThreadsInBlock - 1) / kThreadsInBlock;
  if (blocks > 0) scale<<<blocks, kThreadsInBlock>>>(values, count, factors, factor_count);
}

}  // namespace specimen
