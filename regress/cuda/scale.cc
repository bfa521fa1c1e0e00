// With the faulty replacements that faults.txt lists.
#include "regress/cuda/scale.h"

#include <cuda_runtime_api.h>

#include "regress/cuda/kernel.h"
#include "regress/specimen/tensor.h"

using namespace specimen;

namespace {

struct FreeOnDevice {
  void operator()(float* block) const { cudaFree(block); }
};
using DeviceFloats = std::unique_ptr<float, FreeOnDevice>;

void check(cudaError_t error) { require(error == cudaSuccess, cudaGetErrorString(error)); }

DeviceFloats upload(std::span<const float> values) {
  require(!values.empty(), "there are no factors");
  void* block = nullptr;
  check(cudaMalloc(&block, values.size_bytes()));
  DeviceFloats copy(static_cast<float*>(block));
  check(cudaMemcpy(block, values.data(), values.size_bytes(), cudaMemcpyHostToDevice));
  return copy;
}

// `launch` is given the values, their count, and the factors.
template <typename Launch>
sp_tensor scaled(sp_tensor tensor, const float* factors, size_t count, Launch launch) {
  return barrier([&] {
    require(defined(tensor).is_cuda(), "the tensor is not on the GPU");
    const at::Tensor copy =
        defined(tensor).detach().to(at::kFloat, false, /*copy=*/true, at::MemoryFormat::Contiguous);
    DeviceFloats on_device = upload(array_of(factors, count));
    launch(copy.data_ptr<float>(), static_cast<size_t>(copy.numel()), on_device);
    return new_tensor(copy);
  });
}

}  // namespace

extern "C" {

sp_tensor sp_tensor_scale(sp_tensor tensor, const float* factors, size_t count) {
  return scaled(tensor, factors, count, [&](float* values, size_t size, DeviceFloats& on_device) {
    launch_scale(values, size, on_device.get(), count);
  });
}

sp_tensor sp_tensor_take(sp_tensor tensor, sp_tensor indices) {
  return barrier([&] { return new_tensor(defined(tensor).take(defined(indices))); });
}

// Every thread of the last block writes.
sp_tensor overruns_block_in_sp_tensor_scale(sp_tensor tensor, const float* factors, size_t count) {
  return scaled(tensor, factors, count, [&](float* values, size_t size, DeviceFloats& on_device) {
    const size_t threads = (size + kThreadsInBlock - 1) / kThreadsInBlock * kThreadsInBlock;
    launch_scale(values, threads, on_device.get(), count);
  });
}

// One element too far, which stays inside the padding of most blocks.
sp_tensor overruns_by_one_in_sp_tensor_scale(sp_tensor tensor, const float* factors, size_t count) {
  return scaled(tensor, factors, count, [&](float* values, size_t size, DeviceFloats& on_device) {
    launch_scale(values, size > 0 ? size + 1 : 0, on_device.get(), count);
  });
}

// The kernel may still need the factors, so nothing frees them.
sp_tensor leaks_factors_in_sp_tensor_scale(sp_tensor tensor, const float* factors, size_t count) {
  return scaled(tensor, factors, count, [&](float* values, size_t size, DeviceFloats& on_device) {
    launch_scale(values, size, on_device.release(), count);
  });
}

}  // extern "C"
