// Reads a tensor's storage from its fields, since a call could fail, log or copy on write. Those
// fields lie alike in many versions of libtorch, so a tensor of known size is tried first.
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/TensorImpl.h>
#include <dlfcn.h>
#include <torch/csrc/inductor/aoti_torch/c/shim.h>
#include <torch/version.h>

#include <string_view>

#include "harness/runtime/storage_reader.h"

// Older versions have no such class.
__asm__(".weak _ZTIN3c1015DeviceAllocatorE");

namespace {

constexpr int kDeviceIndexBits = 8;

const void* follow(const void* address) { return *static_cast<const void* const*>(address); }

bool is_tensor_impl(const void* object, bool (*is_readable)(const void*)) {
  const auto can_follow = [&](const void* address) {
    return reinterpret_cast<uintptr_t>(address) % sizeof address == 0 && is_readable(address);
  };
  if (!can_follow(object) || follow(object) == nullptr) return false;
  // The type's description precedes its virtual functions, and its second word is the name.
  const char* slot = static_cast<const char*>(follow(object)) - sizeof object;
  if (!can_follow(slot) || follow(slot) == nullptr) return false;
  slot = static_cast<const char*>(follow(slot)) + sizeof object;
  if (!can_follow(slot)) return false;
  constexpr size_t kLongestName = 48;
  const auto* name = static_cast<const char*>(follow(slot));
  return is_readable(name) && is_readable(name + kLongestName) &&
         std::string_view(name, strnlen(name, kLongestName)).find("TensorImpl") !=
             std::string_view::npos;
}

// The route is the number of pointers to follow: one for an at::Tensor, two for a box around it.
int find_route(const void* handle, bool (*is_readable)(const void*)) {
  for (int route = 1; route <= 2; ++route) {
    if (reinterpret_cast<uintptr_t>(handle) % sizeof handle != 0 || !is_readable(handle)) break;
    handle = follow(handle);
    if (is_tensor_impl(handle, is_readable)) return route;
  }
  return 0;
}

BindsanStorage read(const void* handle, int route) {
  for (; route > 0 && handle != nullptr; --route) handle = follow(handle);
  if (handle == nullptr) return {};
  const c10::StorageImpl* storage =
      static_cast<const c10::TensorImpl*>(handle)->unsafe_storage().unsafeGetStorageImpl();
  if (storage == nullptr || storage->device_type() == c10::kMeta) return {};
  const c10::Device device = storage->device();
  return {.identity = storage,
          .bytes = storage->sym_nbytes().maybe_as_int().value_or(0),
          .device = device.is_cpu() ? 0
                                    : (static_cast<int>(device.type()) << kDeviceIndexBits) +
                                          std::max<int>(device.index(), 0)};
}

BindsanDeviceUse device_use(int device) {
  try {
    auto* allocator = dynamic_cast<c10::DeviceAllocator*>(
        c10::GetAllocator(static_cast<c10::DeviceType>(device >> kDeviceIndexBits)));
    if (allocator == nullptr) return {};
    const auto stats = allocator->getDeviceStats(static_cast<c10::DeviceIndex>(device));
    const int64_t used = stats.allocated_bytes.front().current;
    return {.used = used, .cached = stats.reserved_bytes.front().current - used};
  } catch (const std::exception&) {
    return {};
  }
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a name.
#define FIND(function) reinterpret_cast<decltype(&function)>(dlsym(binding, #function))

bool reads_a_sample_right(void* binding) {
  constexpr int64_t kSize = 1237;
  constexpr int64_t kStride = 1;
  const auto make = FIND(aoti_torch_empty_strided);
  const auto release = FIND(aoti_torch_delete_tensor_object);
  AtenTensorHandle sample = nullptr;
  if (make == nullptr || release == nullptr ||
      make(1, &kSize, &kStride, static_cast<int>(c10::kByte), static_cast<int>(c10::kCPU), -1,
           &sample) != AOTI_TORCH_SUCCESS) {
    return false;
  }
  const BindsanStorage storage = read(sample, 1);
  release(sample);
  return storage.bytes == kSize && storage.device == 0;
}

}  // namespace

const char* bindsan_start_storage_reader(void* binding, BindsanStorageReader* reader) {
  constexpr int kBelowMinorVersion = 48;
  if (!reads_a_sample_right(binding))
    return "its libtorch lays tensors out otherwise than libtorch " TORCH_VERSION;
  const auto version = FIND(aoti_torch_abi_version);
  const bool is_own_version = version != nullptr && version() >> kBelowMinorVersion ==
                                                        TORCH_ABI_VERSION >> kBelowMinorVersion;
  *reader = {
      .find_route = find_route, .read = read, .device_use = is_own_version ? device_use : nullptr};
  return nullptr;
}
