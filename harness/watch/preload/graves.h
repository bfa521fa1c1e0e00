// Where the ledger keeps the released handles whose blocks it holds. A correct host never asks
// for one, so they stay out of the hash tables, which then fit in the processor's cache.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory_resource>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

namespace bindsan::watch {

// A ring of what is known about held blocks. The oldest block is freed to make room.
template <typename Record>
class Graves {
 public:
  explicit Graves(std::pmr::memory_resource* memory) : blocks_(memory), records_(memory) {}

  // False if no block was freed.
  bool add(void* block, const Record& record, size_t room) {
    if (blocks_.size() < room) {
      blocks_.reserve(room);
      records_.reserve(room);
      blocks_.push_back(block);
      records_.push_back(record);
      return false;
    }
    std::free(std::exchange(blocks_[oldest_], block));
    records_[oldest_] = record;
    oldest_ = (oldest_ + 1) % room;
    return true;
  }

  // The block is then the caller's.
  std::optional<Record> take(const void* block) {
    const auto found = std::ranges::find(blocks_, block);
    if (block == nullptr || found == blocks_.end()) return std::nullopt;
    *found = nullptr;
    return records_[found - blocks_.begin()];
  }

 private:
  std::pmr::vector<void*> blocks_;
  std::pmr::vector<Record> records_;
  size_t oldest_ = 0;
};

// malloc makes up for a block that we hold by cutting into the room between tensors, and thousands
// of such blocks would leave no room whole. So it is given others, which lie together. Thread-safe.
class SpareBlocks {
 public:
  void give_malloc_one(size_t bytes) {
    constexpr size_t kBatch = 2048;
    const std::scoped_lock lock(mutex_);
    std::vector<void*>& spares = by_size_[bytes];
    if (spares.empty())
      std::generate_n(std::back_inserter(spares), kBatch, [&] { return std::malloc(bytes); });
    std::free(spares.back());
    spares.pop_back();
  }

 private:
  std::mutex mutex_;
  std::map<size_t, std::vector<void*>> by_size_;
};

}  // namespace bindsan::watch
