#include "regress/device/simulated_gpu.h"

#include <sys/mman.h>
#include <unistd.h>

namespace {

const BindsanGpuHooks* hooks = nullptr;
BindsanGpuState state = BindsanGpuState::Sound;
pid_t started_in = 0;

// Like CUDA, it does not survive fork.
const char* start() {
  if (started_in != 0) return "it was started before the fork";
  started_in = getpid();
  return nullptr;
}

BindsanGpuState synchronize(const char** error) {
  *error = "a simulated error";
  return started_in == getpid() ? state : BindsanGpuState::Faulted;
}

void* map_guarded(size_t size) {
  return mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

}  // namespace

void simulate_kernel(BindsanGpuState outcome) { state = outcome; }

const BindsanGpuHooks& simulated_gpu_hooks() { return *hooks; }

void bindsan_load_gpu(const BindsanGpuHooks* host_hooks, BindsanGpu* gpu) {
  hooks = host_hooks;
  *gpu = {.start = start, .synchronize = synchronize, .map_guarded = map_guarded};
}
