// Memory whose overruns show even in code that was built without a sanitizer.
//
// Each block ends at an inaccessible page. What is left of its slot, and the whole slot while it
// is free, is poisoned for AddressSanitizer. Slots are reused, so that in the steady state a block
// costs no system call.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

namespace bindsan {

class GuardedPool {
 public:
  static constexpr size_t kPage = 4096;
  static constexpr size_t kSizeClasses = 13;
  static constexpr size_t kLargestBlock = kPage << (kSizeClasses - 1);

  struct Block {
    std::span<std::byte> bytes;
    bool is_free = false;
  };

  GuardedPool();
  GuardedPool(const GuardedPool&) = delete;
  GuardedPool& operator=(const GuardedPool&) = delete;
  ~GuardedPool();

  // Zeroed memory, or null if it is too large or the pool is full. The block reaches the guard
  // page exactly if its size is a multiple of the alignment.
  std::byte* acquire(size_t size, size_t alignment = 1);
  // Makes a block unusable until it is released: to instrumented code, or with `protect`, which
  // takes a system call, to all code.
  void revoke(const void* block, bool protect);
  void release(const void* block);

  // The block whose slot or guard page holds `address`. Takes no lock, so that it works in a crash.
  std::optional<Block> find(uintptr_t address) const;
  bool spans(uintptr_t address) const { return position_of(address).size_class < kSizeClasses; }
  const std::byte* base() const { return base_; }
  size_t blocks_in_use() const { return in_use_; }

 private:
  struct Slot {
    Block block;
    bool is_accessible = false;
  };
  struct SizeClass {
    std::vector<Slot> slots;
    std::vector<uint32_t> free;
  };
  struct Position {
    size_t size_class;
    size_t slot;
  };

  Position position_of(uintptr_t address) const;
  std::span<std::byte> pages_of(Position position) const;

  std::byte* base_ = nullptr;
  std::array<SizeClass, kSizeClasses> classes_;
  size_t in_use_ = 0;
  std::mutex mutex_;
};

}  // namespace bindsan
