#include "harness/exec/guarded_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "harness/exec/sanitizer.h"
#include "harness/support/error.h"

namespace bindsan {
namespace {

constexpr size_t kRegion = size_t{128} << 20;  // Address space for each size class.
constexpr size_t kMostSlots = 4096;  // Each takes two of the 65,530 mappings that Linux allows.

constexpr size_t slot_size(size_t size_class) { return GuardedPool::kPage << size_class; }
constexpr size_t stride(size_t size_class) { return slot_size(size_class) + GuardedPool::kPage; }

}  // namespace

GuardedPool::GuardedPool() {
  void* base = mmap(nullptr, kRegion * kSizeClasses, PROT_NONE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  check_system_call(base == MAP_FAILED ? -1 : 0, "cannot reserve guarded memory");
  base_ = static_cast<std::byte*>(base);
}

GuardedPool::~GuardedPool() {
  for (size_t size_class = 0; size_class < kSizeClasses; ++size_class) {
    sanitizer::unpoison(base_ + (size_class * kRegion),
                        classes_[size_class].slots.size() * stride(size_class));
  }
  munmap(base_, kRegion * kSizeClasses);
}

GuardedPool::Position GuardedPool::position_of(uintptr_t address) const {
  const size_t offset = address - reinterpret_cast<uintptr_t>(base_);
  const size_t size_class = std::min(offset / kRegion, kSizeClasses);
  return {.size_class = size_class, .slot = offset % kRegion / stride(size_class)};
}

std::span<std::byte> GuardedPool::pages_of(Position position) const {
  return {base_ + (position.size_class * kRegion) + (position.slot * stride(position.size_class)),
          slot_size(position.size_class)};
}

std::byte* GuardedPool::acquire(size_t size, size_t alignment) {
  if (size > kLargestBlock) return nullptr;
  const size_t padded = (size + alignment - 1) / alignment * alignment;
  const size_t size_class = std::bit_width((std::max<size_t>(padded, 1) - 1) / kPage);
  const std::scoped_lock lock(mutex_);
  SizeClass& slots = classes_[size_class];
  const bool is_new = slots.free.empty();
  if (is_new) {
    if (slots.slots.size() == std::min(kMostSlots, kRegion / stride(size_class))) return nullptr;
    slots.free.push_back(slots.slots.size());
    slots.slots.emplace_back();
  }
  Slot& slot = slots.slots[slots.free.back()];
  const std::span<std::byte> pages =
      pages_of({.size_class = size_class, .slot = slots.free.back()});
  if (!slot.is_accessible && mprotect(pages.data(), pages.size(), PROT_READ | PROT_WRITE) != 0) {
    return nullptr;
  }
  // The guard page too, or a long memset would be reported at the next slot, as a use of that one.
  if (is_new) sanitizer::poison(pages.data(), stride(size_class));
  slots.free.pop_back();
  ++in_use_;
  slot = {.block = {.bytes = pages.last(padded).first(size)}, .is_accessible = true};
  sanitizer::unpoison(slot.block.bytes.data(), size);
  std::memset(slot.block.bytes.data(), 0, size);
  return slot.block.bytes.data();
}

void GuardedPool::revoke(const void* block, bool protect) {
  const Position position = position_of(reinterpret_cast<uintptr_t>(block));
  const std::scoped_lock lock(mutex_);
  Slot& slot = classes_[position.size_class].slots[position.slot];
  sanitizer::poison(slot.block.bytes.data(), slot.block.bytes.size());
  if (protect && slot.is_accessible) {
    const std::span<std::byte> pages = pages_of(position);
    slot.is_accessible = mprotect(pages.data(), pages.size(), PROT_NONE) != 0;
  }
}

void GuardedPool::release(const void* block) {
  revoke(block, /*protect=*/false);
  const Position position = position_of(reinterpret_cast<uintptr_t>(block));
  const std::scoped_lock lock(mutex_);
  SizeClass& slots = classes_[position.size_class];
  slots.slots[position.slot].block.is_free = true;
  slots.free.push_back(position.slot);
  --in_use_;
}

std::optional<GuardedPool::Block> GuardedPool::find(uintptr_t address) const {
  const auto [size_class, slot] = position_of(address);
  if (size_class == kSizeClasses || slot >= classes_[size_class].slots.size()) return std::nullopt;
  return classes_[size_class].slots[slot].block;
}

}  // namespace bindsan
