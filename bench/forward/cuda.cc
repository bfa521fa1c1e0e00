#include "bench/forward/cuda.h"

#include <ATen/Context.h>
#include <ATen/cuda/CUDAGraph.h>
#include <ATen/ops/ones.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#include <cuda_runtime_api.h>

#include "harness/support/process.h"
#include "harness/support/text.h"

namespace bindsan::bench {
namespace {

namespace cache = c10::cuda::CUDACachingAllocator;

cudaEvent_t make_event() {
  cudaEvent_t event = nullptr;
  C10_CUDA_CHECK(cudaEventCreate(&event));
  return event;
}

double time(const std::function<void()>& work) {
  static auto* const start = make_event();
  static auto* const end = make_event();
  C10_CUDA_CHECK(cudaEventRecord(start));
  work();
  C10_CUDA_CHECK(cudaEventRecord(end));
  C10_CUDA_CHECK(cudaDeviceSynchronize());
  float milliseconds = 0;
  C10_CUDA_CHECK(cudaEventElapsedTime(&milliseconds, start, end));
  return milliseconds / 1e3;
}

void reset_peak_memory() {
  cache::emptyCache();
  cache::resetPeakStats(0);
}

size_t peak_memory() { return cache::getDeviceStats(0).reserved_bytes.front().peak; }

// The default stream cannot be captured.
c10::cuda::CUDAStream capturing_stream() {
  static const c10::cuda::CUDAStream stream = c10::cuda::getStreamFromPool();
  return stream;
}

// cuBLAS keeps one for each stream. Made later, it would be cut from some large cached block, and
// hold all of that in every peak that follows.
void make_workspaces() {
  for (const auto stream : {c10::cuda::getDefaultCUDAStream(), capturing_stream()}) {
    const c10::cuda::CUDAStreamGuard on_stream(stream);
    const at::Tensor matrix = at::ones({16, 16}, at::kCUDA);
    matrix[0].addmm(matrix, matrix.mm(matrix));
  }
}

Pass capture(const Pass& pass, const at::Tensor& input) {
  const auto graph = std::make_shared<at::cuda::CUDAGraph>();
  c10::cuda::device_synchronize();
  const c10::cuda::CUDAStreamGuard on_stream(capturing_stream());
  pass(input);  // Autotuning cannot be captured.
  c10::cuda::device_synchronize();
  graph->capture_begin();
  at::Tensor output = pass(input);
  graph->capture_end();
  // `pass` holds the weights.
  return [pass, graph, input, output](const at::Tensor& images) {
    input.copy_(images);
    graph->replay();
    return output;
  };
}

std::map<std::string, std::string> describe() {
  if (c10::cuda::device_count() == 0) return {};
  at::globalContext().lazyInitDevice(c10::kCUDA);
  make_workspaces();
  cudaDeviceProp properties{};
  C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, 0));
  int version = 0;
  C10_CUDA_CHECK(cudaRuntimeGetVersion(&version));
  const CommandResult driver = run_command(
      {"/usr/bin/env", "nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"});
  return {{"card", properties.name},
          {"driver", std::string(first_line(driver.output))},
          {"cuda", c10::str(version / 1000, ".", version % 1000 / 10)},
          {"cudnn", std::to_string(at::Context::versionCuDNN())}};
}

}  // namespace

const Cuda& cuda() {
  static const Cuda present{.description = describe(),
                            .time = time,
                            .reset_peak_memory = reset_peak_memory,
                            .peak_memory = peak_memory,
                            .capture = capture};
  return present;
}

}  // namespace bindsan::bench
