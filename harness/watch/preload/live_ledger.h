// The handles of a live process. It keeps the facts that the fuzzer's Ledger keeps of one program,
// but for any number of threads and calls, and for a host that may be wrong.
//
// An address alone cannot tell a stale handle from a fresh one. Two things do:
//
// - When a release frees the block that the handle points to, the ledger holds that block for as
//   long as it remembers the handle. So nothing else can get the address.
// - Any other value may come back. If it comes from a modelled function, the ledger sees that. So
//   it is accused only if no function outside the model can have run since it was released.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <mutex>
#include <span>
#include <unordered_map>

#include "harness/watch/preload/accounts.h"
#include "harness/watch/preload/graves.h"
#include "harness/watch/preload/own_memory.h"

namespace bindsan::watch {

class LiveLedger {
 public:
  enum class State : uint8_t { Owned, Borrowed, OnStack, Released };

  // One handle, of all that have had that value.
  struct Id {
    uint64_t value = 0;
    uint64_t serial = 0;  // Zero for a handle that is not known.
  };

  struct Arrival {
    uint64_t value = 0;
    int type = kNone;
    State state = State::Owned;
    bool was_promised = false;
    Id parent;
    Event event;
    uint8_t route = 0;  // To its storage, for the gauge.
  };

  // `accounts` is told of the owned handles that this process has made and not seen released.
  LiveLedger(std::span<const HandleType> types, size_t quarantine, Accounts& accounts,
             const StorageGauge& gauge);

  Id receive(const Arrival& arrival);
  void receive_if_unknown(const Arrival& arrival);
  // Each fills in `incident` for a misuse. `own_uses` are those by calls of the releasing thread.
  Id begin_use(uint64_t value, int type, const Event& event, const Param& param,
               Incident& incident);
  Id release(uint64_t value, int type, const Event& event, uint32_t own_uses, Incident& incident);
  void end_use(const Id& id, pid_t thread);
  // Takes over the block of a released handle, which was about to be freed.
  void hold(const Id& id, size_t bytes);
  // A released handle is still whole, since the call that releases it has not been made.
  void postpone(const Id& id);
  bool is_postponed(uint64_t value, int type);
  // False if the host has touched it meanwhile, and may do so again.
  bool end_postponement(const Id& id);

  // The handle of that type, or else of any.
  Id find(uint64_t value, int type);
  // Stops knowing a handle, since it may or may not be what it was.
  void forget(uint64_t value, int type);
  // The same, if the binding could have just handed out that value again.
  void doubt(uint64_t value, int type);
  // It was passed to a function outside the model, which may have done anything with it.
  void mark_escaped(uint64_t value);

  // Between these, handles may reach the host unseen.
  void begin_unseen();
  void end_unseen() { --unseen_sources_; }
  void note_unseen_owner(int type) { facts_[type].has_unseen_owners = true; }
  // Whether every valid handle of that type is in the ledger.
  bool knows_all(int type) const { return epoch_ == 1 && !facts_[type].has_forgotten; }
  // Whether the values of that type are addresses; nothing before the first has arrived.
  std::optional<bool> has_addresses(int type) const { return facts_[type].has_addresses; }

  // The same, but for a type that has not arrived, going by all the others.
  bool likely_has_addresses(int type) const;

  // For fork. The child has no other threads, and answers only for the handles that it makes.
  void lock();
  void unlock();
  void restart_in_child();

 private:
  struct Entry {
    uint64_t serial = 0;
    int type = kNone;
    State state = State::Owned;
    bool was_promised = false;
    bool has_escaped = false;
    bool has_twin = false;  // A handle of another type, since forgotten, has the same value.
    bool has_many_parents = false;
    bool is_counted = false;  // In the accounts.
    bool is_postponed = false;
    bool is_misused = false;
    uint8_t route = 0;
    uint32_t owners = 1;
    uint32_t users = 0;
    uint32_t dependents = 0;  // Owned handles whose parent it is.
    size_t held_bytes = 0;
    const void* storage = nullptr;
    int64_t storage_bytes = 0;
    uint64_t epoch = 0;  // When it came to its state; zero if something unseen was running.
    Id parent;
    Event created;
    Event released;
    Event used;
    const Param* used_as = nullptr;
  };
  using Entries = std::pmr::unordered_multimap<uint64_t, Entry>;

  struct TypeFacts {
    std::atomic<std::optional<bool>> has_addresses;
    std::atomic<bool> has_unseen_owners;
    std::atomic<bool> has_forgotten;  // A handle that may still be valid.
  };

  struct alignas(64) Shard {
    std::mutex mutex;
    OwnMemory memory;
    Entries entries{&memory};
    std::deque<Id> unowned;  // Oldest first. Nothing else would ever end these.
    size_t held_bytes = 0;
    uint64_t serials = 0;
    Graves<Entry> graves{&memory};
  };
  static constexpr size_t kShards = 64;

  Shard& shard_of(uint64_t value);
  static Entry* entry_of(Shard& shard, uint64_t value, int type);
  static Entry* entry_of(Shard& shard, const Id& id);
  std::optional<Entry> copy_of(const Id& id);
  uint64_t current_epoch() const { return unseen_sources_ == 0 ? epoch_.load() : 0; }
  bool occupies_address(const Entry& entry) const;
  bool is_certain(const Entry& entry) const;
  Entry* judge(Shard& shard, uint64_t value, int type, Incident& incident);
  BindsanStorage measure(Entry& entry, uint64_t value) const;
  void end_ownership(Entry& entry);
  void erase(Shard& shard, const Id& id);
  void remember(Shard& shard, const Id& id);
  void trim(Shard& shard);
  // Brings the entry of a held block back, if no other has its value.
  static void recall(Shard& shard, uint64_t value);
  Id adopt(const Id& parent, bool is_owned);
  bool has_other_parent(const Arrival& arrival, const Id& parent);
  void leave(const Id& parent);
  Event creation_of_dependent(const Id& parent);

  std::span<const HandleType> types_;
  size_t shard_quarantine_;
  Accounts& accounts_;
  const StorageGauge& gauge_;
  std::vector<TypeFacts> facts_;
  std::atomic<uint64_t> epoch_ = 1;
  std::atomic<int> unseen_sources_ = 0;
  SpareBlocks spare_blocks_;  // Used under a shard's lock, and so never during a fork.
  std::array<Shard, kShards> shards_;
};

}  // namespace bindsan::watch
