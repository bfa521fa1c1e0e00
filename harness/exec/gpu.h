// The executor's side of the CUDA plug-in, which hands it each cudaMalloc and cudaFree. There is
// one GPU in a process.
#pragma once

#include <cstdint>
#include <string>

#include "harness/api/device.h"
#include "harness/runtime/plugin.h"

namespace bindsan {

class Gpu {
 public:
  // Comes before the binding is loaded, so that the plug-in's cudaMalloc is the one that it finds.
  // With a device that is no GPU, nothing here has any effect. Throws InputError.
  Gpu(Device device, const std::string& library);

  // CUDA does not survive fork, so this is for the process that runs programs. Throws InputError.
  void start() const;

  // Waits for all kernels. If the state is not Sound, `error` says why, and it is so for good.
  BindsanGpuState synchronize(const char*& error) const;

  static size_t blocks_in_use();
  // What is mapped stays so until the process ends.
  static bool is_half_full();
  // Takes no lock, so that it works in a crash.
  static bool owns(uintptr_t address);

 private:
  std::string library_;
  BindsanGpu plugin_{};
};

}  // namespace bindsan
