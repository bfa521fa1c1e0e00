#include "regress/device/device.h"

#include "regress/device/simulated_gpu.h"

namespace {

size_t launches = 0;

}  // namespace

void dv_launch(bool faults, bool asserts) {
  ++launches;
  if (faults || asserts)
    simulate_kernel(faults ? BindsanGpuState::Faulted : BindsanGpuState::Asserted);
}

void dv_use_scratch(bool frees) {
  void* block = simulated_gpu_hooks().allocate(100);
  if (block != nullptr && frees) simulated_gpu_hooks().release(block);
}

char dv_peek(bool reads) {
  void* block = simulated_gpu_hooks().allocate(1);
  if (block == nullptr) return 0;
  const char value = reads ? *static_cast<char*>(block) : '\0';
  simulated_gpu_hooks().release(block);
  return value;
}

size_t dv_launches() { return launches; }
