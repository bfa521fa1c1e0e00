// Gives the harness CUDA's driver, and takes the place of cudaMalloc and cudaFree for every library
// that links the CUDA runtime dynamically. It uses the first visible GPU.
#include <cuda.h>

#include <cstdlib>

#include "harness/runtime/plugin.h"

namespace {

const BindsanGpuHooks* hooks = nullptr;
CUdevice device = 0;
CUcontext context = nullptr;

void* as_pointer(CUdeviceptr address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

const char* text_of(CUresult result) {
  const char* text = "an unknown error";
  cuGetErrorString(result, &text);
  return text;
}

const char* start() {
  CUresult result = cuInit(0);
  if (result == CUDA_SUCCESS) result = cuDeviceGet(&device, 0);
  if (result == CUDA_SUCCESS) result = cuDevicePrimaryCtxRetain(&context, device);
  return result == CUDA_SUCCESS ? nullptr : text_of(result);
}

// Any thread may call, and each has a current context of its own.
BindsanGpuState synchronize(const char** error) {
  cuCtxSetCurrent(context);
  const CUresult result = cuCtxSynchronize();
  if (result == CUDA_SUCCESS) return BindsanGpuState::Sound;
  *error = text_of(result);
  return result == CUDA_ERROR_ASSERT ? BindsanGpuState::Asserted : BindsanGpuState::Faulted;
}

void* map_guarded(size_t size) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = device;
  const CUmemAccessDesc access{.location = properties.location,
                               .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  cuCtxSetCurrent(context);
  CUmemGenericAllocationHandle memory = 0;
  if (cuMemCreate(&memory, size, &properties, 0) != CUDA_SUCCESS) return nullptr;
  CUdeviceptr range = 0;
  const bool is_mapped =
      cuMemAddressReserve(&range, size + (2 * kGpuPage), kGpuPage, 0, 0) == CUDA_SUCCESS &&
      cuMemMap(range + kGpuPage, size, 0, memory, 0) == CUDA_SUCCESS &&
      cuMemSetAccess(range + kGpuPage, size, &access, 1) == CUDA_SUCCESS;
  cuMemRelease(memory);  // The mapping keeps it.
  return is_mapped ? as_pointer(range + kGpuPage) : nullptr;
}

void* allocate(size_t size) {
  cuCtxSetCurrent(context);
  CUdeviceptr block = 0;
  return cuMemAlloc(&block, size) == CUDA_SUCCESS ? as_pointer(block) : nullptr;
}

bool release(void* block) {
  cuCtxSetCurrent(context);
  return cuMemFree(reinterpret_cast<CUdeviceptr>(block)) == CUDA_SUCCESS;
}

}  // namespace

void bindsan_load_gpu(const BindsanGpuHooks* host_hooks, BindsanGpu* gpu) {
  hooks = host_hooks;
  // libtorch's cache would hide overruns and leaks inside its large blocks.
  setenv("PYTORCH_NO_CUDA_MEMORY_CACHING", "1", /*replace=*/1);
  // So that a runtime sees the fault of its own kernel, and throws from where it was launched.
  setenv("CUDA_LAUNCH_BLOCKING", "1", /*replace=*/1);
  *gpu = {.start = start,
          .synchronize = synchronize,
          .map_guarded = map_guarded,
          .allocate = allocate,
          .release = release};
}

// The runtime's codes for these three errors are the same as the driver's.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" CUresult cudaMalloc(void** block, size_t size) {
  *block = size == 0 ? nullptr : hooks->allocate(size);
  return size == 0 || *block != nullptr ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

extern "C" CUresult cudaFree(void* block) {
  return block == nullptr || hooks->release(block) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
// NOLINTEND(readability-identifier-naming)
