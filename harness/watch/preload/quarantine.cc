// The part of LiveLedger that keeps released handles, and their blocks, for a while.
#include <cstdlib>

#include "harness/api/raw_values.h"
#include "harness/watch/preload/live_ledger.h"

namespace bindsan::watch {

void LiveLedger::remember(Shard& shard, const Id& id) {
  shard.unowned.push_back(id);
  trim(shard);
}

void LiveLedger::trim(Shard& shard) {
  constexpr size_t kBytesPerHandle = 1024;
  while (shard.unowned.size() > shard_quarantine_ ||
         (shard.held_bytes > shard_quarantine_ * kBytesPerHandle && !shard.unowned.empty())) {
    erase(shard, shard.unowned.front());
    shard.unowned.pop_front();
  }
}

void LiveLedger::recall(Shard& shard, uint64_t value) {
  if (shard.entries.contains(value)) return;
  const std::optional<Entry> entry = shard.graves.take(load_pointer(&value));
  if (!entry) return;
  shard.entries.emplace(value, *entry);
  shard.held_bytes += entry->held_bytes;
  shard.unowned.push_back({.value = value, .serial = entry->serial});
}

void LiveLedger::hold(const Id& id, size_t bytes) {
  Shard& shard = shard_of(id.value);
  const std::scoped_lock lock(shard.mutex);
  Entry* entry = entry_of(shard, id);
  if (entry == nullptr || entry->state != State::Released)
    return std::free(load_pointer(&id.value));
  // Graves are searched one by one, and are not counted in bytes.
  constexpr size_t kMostGraves = 4096;
  constexpr size_t kLargestBuried = 128;
  if (entry->held_bytes != 0 || bytes > kLargestBuried || shard_quarantine_ > kMostGraves ||
      shard.entries.count(id.value) > 1) {
    shard.held_bytes += bytes - std::exchange(entry->held_bytes, bytes);
    return trim(shard);
  }
  entry->held_bytes = bytes;
  if (!shard.graves.add(load_pointer(&id.value), *entry, shard_quarantine_))
    spare_blocks_.give_malloc_one(bytes);
  shard.entries.erase(id.value);
  if (!shard.unowned.empty() && shard.unowned.back().serial == id.serial) shard.unowned.pop_back();
}

void LiveLedger::postpone(const Id& id) {
  Shard& shard = shard_of(id.value);
  const std::scoped_lock lock(shard.mutex);
  if (Entry* entry = entry_of(shard, id)) entry->is_postponed = true;
}

bool LiveLedger::is_postponed(uint64_t value, int type) {
  const std::optional<Entry> entry = copy_of(find(value, type));
  return entry && entry->type == type && entry->is_postponed;
}

bool LiveLedger::end_postponement(const Id& id) {
  Shard& shard = shard_of(id.value);
  const std::scoped_lock lock(shard.mutex);
  Entry* entry = entry_of(shard, id);
  if (entry != nullptr && entry->is_misused) return false;
  if (entry != nullptr) entry->is_postponed = false;
  return true;
}

}  // namespace bindsan::watch
