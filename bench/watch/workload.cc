// A host of libtorch's C shim, for the benchmarks to run with and without `bindsan watch`.
//
//   watch-workload calls|resnet18 BATCHES LIVE_HANDLES
//
// Prints the median CPU nanoseconds of one call or pass, and its peak resident kilobytes.
#include <sys/resource.h>

#include <cstdio>
#include <ctime>
#include <functional>
#include <string>

#include "bench/watch/resnet18.h"
#include "bench/watch/workload.h"
#include "harness/support/statistics.h"

namespace bindsan::bench {
namespace {

double cpu_nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return (static_cast<double>(now.tv_sec) * 1e9) + static_cast<double>(now.tv_nsec);
}

double median_time(size_t batches, const std::function<void()>& batch) {
  std::vector<double> times(batches);
  for (double& time : times) {
    const double start = cpu_nanoseconds();
    batch();
    time = cpu_nanoseconds() - start;
  }
  return median(times);
}

Tensor alias(const Tensor& tensor) {
  AtenTensorHandle handle = nullptr;
  aoti_torch_new_tensor_handle(tensor.get(), &handle);
  return Tensor(handle);
}

// Below enough frames that each stack is recorded to its full depth.
[[clang::disable_tail_calls, gnu::noinline]] void make_use_release(const Tensor& tensor,
                                                                   int depth) {
  if (depth > 0) return make_use_release(tensor, depth - 1);
  for (int i = 0; i < kCallsInBatch / 3; ++i) {
    int64_t count = 0;
    aoti_torch_get_numel(alias(tensor).get(), &count);
  }
}

double run(const std::string& kind, size_t batches, size_t live_handles) {
  const Tensor images = random_tensor({1, 3, 224, 224});
  std::vector<Tensor> live(live_handles);
  for (Tensor& handle : live) handle = alias(images);
  if (kind == "calls")
    return median_time(batches, [&] { make_use_release(images, 16); }) / kCallsInBatch;
  const ResNet18 network;
  return median_time(batches, [&] { network.forward(images); });
}

}  // namespace
}  // namespace bindsan::bench

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): that fails the benchmark.
  if (argc != 4) return 2;
  const double time = bindsan::bench::run(argv[1], std::stoul(argv[2]), std::stoul(argv[3]));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%f %ld\n", time, usage.ru_maxrss);
}
