// The contract with a runtime plug-in: the one part of bindsan that knows a tensor runtime, built
// against the very libraries that the binding loads. It is plain C, so that a plug-in can be built
// with another compiler.
#pragma once

#include <cstddef>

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
};

// Installs the hooks, which must outlive the process, and fills in `runtime`. Returns null, or
// why the plug-in cannot work with the runtime that is loaded.
const char* bindsan_start_runtime(const BindsanHooks* hooks, BindsanRuntime* runtime);

}  // extern "C"
