// The contract with the plug-ins that tell `bindsan watch` which memory a tensor holds. They load
// into the watched process, beside whichever build of the runtime it has.
#pragma once

#include <cstdint>

extern "C" {

struct BindsanStorage {
  const void* identity;  // The same for tensors that share it. Null if there is none.
  int64_t bytes;
  int device;  // Zero for the host's memory.
};

struct BindsanDeviceUse {
  int64_t used;
  int64_t cached;  // Taken from the device, and in no tensor.
};

struct BindsanStorageReader {
  // How to reach the tensor from handles like this one, which may be anything. Zero for no way.
  int (*find_route)(const void* handle, bool (*is_readable)(const void* address));
  BindsanStorage (*read)(const void* handle, int route);
  // Optional. Zeros if the device's allocator does not tell.
  BindsanDeviceUse (*device_use)(int device);
};

// `binding` is from dlopen. Returns null, or why the runtime that it loads cannot be read.
const char* bindsan_start_storage_reader(void* binding, BindsanStorageReader* reader);

}  // extern "C"
