// As on the host, each block ends at memory that is not mapped, so a kernel that overruns it
// faults. Mapping takes long, so slots are reused, but only once all kernels have finished.
#include "harness/exec/gpu.h"

#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <vector>

#include "harness/exec/allocation_log.h"
#include "harness/exec/interception.h"
#include "harness/support/error.h"
#include "harness/support/layout.h"

namespace bindsan {
namespace {

constexpr size_t kAlignment = 256;  // What cudaMalloc promises.
constexpr size_t kLargestBlock = size_t{128} << 20;
constexpr size_t kMostBytes = size_t{4} << 30;

class GpuMemory {
 public:
  // compute-sanitizer checks each byte, but only of blocks that the driver has allocated.
  GpuMemory(const BindsanGpu& plugin, bool uses_guards)
      : plugin_(plugin), uses_guards_(uses_guards) {}

  void* acquire(size_t size) {
    if (size > kLargestBlock) return nullptr;
    const size_t padded = (size + kAlignment - 1) / kAlignment * kAlignment;
    const size_t slot_size = uses_guards_ ? std::max(std::bit_ceil(padded), kGpuPage) : size;
    const std::scoped_lock lock(mutex_);
    const auto find_slot = [&](Use use) {
      return std::ranges::find_if(
          slots_, [&](const Slot& s) { return s.use == use && s.size == slot_size; });
    };
    if (find_slot(Use::Free) == slots_.end() && find_slot(Use::Released) != slots_.end()) {
      const char* ignored = nullptr;  // An error stays, and is seen when the call returns.
      plugin_.synchronize(&ignored);
      for (Slot& slot : slots_) slot.use = slot.use == Use::Released ? Use::Free : slot.use;
    }
    auto slot = find_slot(Use::Free);
    if (slot == slots_.end()) {
      if (mapped_bytes_ + slot_size > kMostBytes) return nullptr;
      void* start = (uses_guards_ ? plugin_.map_guarded : plugin_.allocate)(slot_size);
      if (start == nullptr) return nullptr;
      mapped_bytes_ += slot_size;
      slot = slots_.insert(slot, {.start = static_cast<std::byte*>(start), .size = slot_size});
    }
    slot->use = Use::Held;
    slot->block = uses_guards_ ? slot->start + slot_size - padded : slot->start;
    ++in_use_;
    return slot->block;
  }

  bool release(void* block) {
    const std::scoped_lock lock(mutex_);
    const auto slot = std::ranges::find(slots_, block, &Slot::block);
    if (slot == slots_.end()) return plugin_.release(block);  // From cudaMallocPitch or the like.
    if (slot->use != Use::Held) return false;
    slot->use = Use::Released;
    --in_use_;
    if (uses_guards_) return true;
    mapped_bytes_ -= slot->size;
    slots_.erase(slot);
    return plugin_.release(block);
  }

  size_t in_use() const { return in_use_; }
  bool is_half_full() const { return mapped_bytes_ > kMostBytes / 2; }

  bool owns(uintptr_t address) const {
    return std::ranges::any_of(slots_, [&](const Slot& slot) {
      return address - reinterpret_cast<uintptr_t>(slot.start) < slot.size;
    });
  }

 private:
  enum class Use : uint8_t { Free, Held, Released };
  struct Slot {
    std::byte* start = nullptr;
    size_t size = 0;
    void* block = nullptr;
    Use use = Use::Free;
  };

  const BindsanGpu plugin_;
  bool uses_guards_;
  std::vector<Slot> slots_;
  size_t mapped_bytes_ = 0;
  size_t in_use_ = 0;
  std::mutex mutex_;
};

GpuMemory* memory = nullptr;  // Never destroyed, since the runtime's own statics outlive ours.

void* allocate(size_t size) {
  return allocate_for_binding(size, Memory::Device,
                              [](size_t bytes) { return memory->acquire(bytes); });
}

bool release(void* block) {
  const Interception as_host({});
  AllocationLog::note_release(block);
  return memory->release(block);
}

constexpr BindsanGpuHooks kHooks = {.allocate = allocate, .release = release};

}  // namespace

Gpu::Gpu(Device device, const std::string& library) : library_(library) {
  if (!is_gpu(device)) return;
  const fs::path file = runtime_plugin("cuda", library);
  if (!fs::exists(file)) {
    throw InputError("{}: there is no such plug-in, since CMake found no CUDA; see docs/gpu.md",
                     file.string());
  }
  void* plugin = dlopen(file.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (plugin == nullptr)
    throw InputError("--device {} needs a GPU: {}", name_of(device), dlerror());
  reinterpret_cast<decltype(&bindsan_load_gpu)>(dlsym(plugin, "bindsan_load_gpu"))(&kHooks,
                                                                                   &plugin_);
  memory = new GpuMemory(plugin_, /*uses_guards=*/device == Device::Cuda);
}

void Gpu::start() const {
  if (const char* problem = memory != nullptr ? plugin_.start() : nullptr) {
    throw InputError("{}: CUDA cannot start: {}", library_, problem);
  }
}

BindsanGpuState Gpu::synchronize(const char*& error) const {
  if (memory == nullptr) return BindsanGpuState::Sound;
  return plugin_.synchronize(&error);
}

size_t Gpu::blocks_in_use() { return memory != nullptr ? memory->in_use() : 0; }

bool Gpu::is_half_full() { return memory != nullptr && memory->is_half_full(); }

bool Gpu::owns(uintptr_t address) { return memory != nullptr && memory->owns(address); }

}  // namespace bindsan
