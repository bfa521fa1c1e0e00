// The contract with the plug-ins: the parts of bindsan that know a tensor runtime or CUDA, built
// against the very libraries that the binding loads. It is plain data and C functions, so that a
// plug-in can be built with another compiler.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {

struct BindsanHooks {
  // Storage for a tensor, or null if the allocation is to fail.
  void* (*allocate)(size_t size);
  void (*release)(void* storage);
  // Called for each operator that the runtime dispatches.
  void (*on_operator)(const char* name);
};

struct BindsanRuntime {
  // Undoes what a program may have changed for the whole process, such as the random seed.
  void (*reset)();
  // Writes the sample file of that name. False if there is no such sample.
  bool (*write_sample)(const char* name, const char* path);
  // Optional. Between these two, the first tensor that the thread gives an operator is described,
  // in a text that is another for other data. It is empty if there is none, and lasts until the
  // next.
  void (*describe_next_tensor)();
  const char* (*take_description)();
  // Optional. The text of a program that loads a model and runs it on inputs that fit, or nothing.
  // With no `file`, the model is a new one. Otherwise it is `bytes`, which a program writes as
  // `file`. The text lasts until the next.
  const char* (*write_program)(uint64_t seed, const char* file, const char* bytes, size_t size);
};

// Installs the hooks, which must outlive the process, and fills in `runtime`. Returns null, or
// why the plug-in cannot work with the runtime that is loaded.
const char* bindsan_start_runtime(const BindsanHooks* hooks, BindsanRuntime* runtime);

// Optional, and called first. Gives the runtime a device that poses as CUDA. Its pointers are
// those of hooks->allocate plus `offset`, where nothing can be read. Returns null, or why not.
const char* bindsan_start_stand_in(const BindsanHooks* hooks, ptrdiff_t offset);

// The smallest piece of a GPU's memory that can be mapped.
constexpr size_t kGpuPage = size_t{2} << 20;

enum class BindsanGpuState : uint8_t {
  Sound,
  Asserted,  // A kernel has refused its input, as libtorch's do for an index out of range.
  Faulted,
};

// These stand in for cudaMalloc and cudaFree.
struct BindsanGpuHooks {
  void* (*allocate)(size_t size);
  bool (*release)(void* block);
};

struct BindsanGpu {
  // Null, or why there is no GPU to use.
  const char* (*start)();
  // Waits for all kernels.
  BindsanGpuState (*synchronize)(const char** error);
  // Whole pages, for good, with one that is not mapped at each end. Null if memory has run out.
  void* (*map_guarded)(size_t size);
  // The driver's own allocator.
  void* (*allocate)(size_t size);
  bool (*release)(void* block);
};

// Fills in `gpu`, and does not yet touch the device.
void bindsan_load_gpu(const BindsanGpuHooks* hooks, BindsanGpu* gpu);

}  // extern "C"
