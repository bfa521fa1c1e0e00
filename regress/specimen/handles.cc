#include "regress/specimen/handles.h"

#include <mutex>
#include <vector>

#include "regress/specimen/boundary.h"

namespace specimen {
namespace {

constexpr uint32_t kNoSlot = UINT32_MAX;

struct Slot {
  std::shared_ptr<void> object;
  const std::type_info* type = nullptr;
  uint32_t generation = 1;  // Never zero, so that no handle is null.
  uint32_t next_free = kNoSlot;
};

// The free slots are linked through themselves, so that releasing never allocates.
struct Table {
  Table() { slots.reserve(256); }

  std::mutex mutex;
  std::vector<Slot> slots;
  uint32_t first_free = kNoSlot;

  Slot& live_slot(uintptr_t handle, const std::type_info& type) {
    const auto index = static_cast<uint32_t>(handle);
    require(handle != 0, "the handle is null");
    require(index < slots.size() && slots[index].generation == handle >> 32 && slots[index].object,
            "the handle has been released, or never was one");
    require(*slots[index].type == type, "the handle is of another type");
    return slots[index];
  }
};

// Never destroyed, since finalizers may still run while the process exits.
Table& table() {
  static auto* const instance = new Table;
  return *instance;
}

}  // namespace

uintptr_t add_handle(std::shared_ptr<void> object, const std::type_info& type) {
  Table& handles = table();
  const std::scoped_lock lock(handles.mutex);
  if (handles.first_free == kNoSlot) {
    handles.slots.emplace_back();
    handles.first_free = handles.slots.size() - 1;
  }
  const uint32_t index = handles.first_free;
  Slot& slot = handles.slots[index];
  handles.first_free = slot.next_free;
  slot.object = std::move(object);
  slot.type = &type;
  return (uintptr_t{slot.generation} << 32) | index;
}

std::shared_ptr<void> find_handle(uintptr_t handle, const std::type_info& type) {
  const std::scoped_lock lock(table().mutex);
  return table().live_slot(handle, type).object;
}

// The caller destroys the object, outside the lock: its deleter may call back into the binding.
std::shared_ptr<void> remove_handle(uintptr_t handle, const std::type_info& type) {
  Table& handles = table();
  const std::scoped_lock lock(handles.mutex);
  Slot& slot = handles.live_slot(handle, type);
  // A slot whose generations have run out is retired.
  if (++slot.generation != 0)
    slot.next_free = std::exchange(handles.first_free, static_cast<uint32_t>(handle));
  return std::move(slot.object);
}

}  // namespace specimen
