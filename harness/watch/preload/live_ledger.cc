// No method holds two shards' locks at once.
#include "harness/watch/preload/live_ledger.h"

#include <cstdlib>
#include <ranges>

#include "harness/api/raw_values.h"
#include "harness/support/hash.h"
#include "harness/watch/preload/modules.h"

namespace bindsan::watch {
namespace {

template <typename Entries>
auto with_value(Entries& entries, uint64_t value) {
  const auto [first, last] = entries.equal_range(value);
  return std::ranges::subrange(first, last) | std::views::values;
}

}  // namespace

LiveLedger::LiveLedger(std::span<const HandleType> types, size_t quarantine, Accounts& accounts,
                       const StorageGauge& gauge)
    : types_(types),
      shard_quarantine_((quarantine + kShards - 1) / kShards),
      accounts_(accounts),
      gauge_(gauge),
      facts_(types.size()) {
  // Each entry that a search passes is a miss of the cache.
  for (Shard& shard : shards_) shard.entries.max_load_factor(0.25F);
}

LiveLedger::Shard& LiveLedger::shard_of(uint64_t value) {
  return shards_[hash_pair(value, 0) % kShards];
}

LiveLedger::Entry* LiveLedger::entry_of(Shard& shard, uint64_t value, int type) {
  for (Entry& entry : with_value(shard.entries, value)) {
    if (entry.type == type) return &entry;
  }
  return nullptr;
}

LiveLedger::Entry* LiveLedger::entry_of(Shard& shard, const Id& id) {
  for (Entry& entry : with_value(shard.entries, id.value)) {
    if (entry.serial == id.serial) return &entry;
  }
  return nullptr;
}

std::optional<LiveLedger::Entry> LiveLedger::copy_of(const Id& id) {
  if (id.serial == 0) return std::nullopt;
  Shard& shard = shard_of(id.value);
  const std::scoped_lock lock(shard.mutex);
  recall(shard, id.value);
  const Entry* entry = entry_of(shard, id);
  return entry != nullptr ? std::optional(*entry) : std::nullopt;
}

bool LiveLedger::likely_has_addresses(int type) const {
  const auto any_is = [&](bool answer) {
    return std::ranges::any_of(
        facts_, [&](const TypeFacts& facts) { return facts.has_addresses.load() == answer; });
  };
  return has_addresses(type).value_or(any_is(true) && !any_is(false));
}

bool LiveLedger::occupies_address(const Entry& entry) const {
  return entry.held_bytes != 0 || entry.is_postponed ||
         (entry.state == State::Owned && !entry.has_escaped && has_addresses(entry.type) == true);
}

// Whether that value cannot have become another handle unseen.
bool LiveLedger::is_certain(const Entry& entry) const {
  return occupies_address(entry) || entry.epoch == epoch_;
}

// Under the shard's lock, so that no release can be freeing the handle.
BindsanStorage LiveLedger::measure(Entry& entry, uint64_t value) const {
  const BindsanStorage storage = gauge_.read(value, entry.route);
  entry.storage = storage.identity;
  entry.storage_bytes = storage.bytes;
  return storage;
}

void LiveLedger::end_ownership(Entry& entry) {
  if (std::exchange(entry.is_counted, false)) accounts_.remove(entry.created.origin, entry.storage);
}

void LiveLedger::erase(Shard& shard, const Id& id) {
  for (auto [at, last] = shard.entries.equal_range(id.value); at != last; ++at) {
    if (at->second.serial != id.serial) continue;
    if (at->second.state != State::Released) {
      facts_[at->second.type].has_forgotten = true;
      for (Entry& twin : with_value(shard.entries, id.value)) twin.has_twin = true;
    }
    end_ownership(at->second);
    shard.held_bytes -= at->second.held_bytes;
    if (at->second.held_bytes != 0) std::free(load_pointer(&id.value));
    shard.entries.erase(at);
    return;
  }
}

// What is borrowed from a borrowed handle depends on that handle's owner.
LiveLedger::Id LiveLedger::adopt(const Id& parent, bool is_owned) {
  if (parent.serial == 0) return {};
  Shard& shard = shard_of(parent.value);
  std::unique_lock lock(shard.mutex);
  Entry* entry = entry_of(shard, parent);
  if (entry == nullptr || entry->state == State::Released) return {};
  if (entry->state != State::Owned) {
    const Id owner = entry->parent;
    lock.unlock();
    return adopt(owner, is_owned);
  }
  if (is_owned) ++entry->dependents;
  return parent;
}

void LiveLedger::leave(const Id& parent) {
  if (parent.serial == 0) return;
  Shard& shard = shard_of(parent.value);
  const std::scoped_lock lock(shard.mutex);
  if (Entry* entry = entry_of(shard, parent)) --entry->dependents;
}

// Several parents may lend one object, which then outlives any one of them.
bool LiveLedger::has_other_parent(const Arrival& arrival, const Id& parent) {
  const std::optional<Entry> known = copy_of(find(arrival.value, arrival.type));
  if (!known || known->type != arrival.type || known->state != State::Borrowed) return false;
  if (known->has_many_parents || known->parent.serial == parent.serial)
    return known->has_many_parents;
  const std::optional<Entry> other = copy_of(known->parent);
  return known->parent.serial == 0 || (other && other->state == State::Owned);
}

LiveLedger::Id LiveLedger::receive(const Arrival& arrival) {
  const bool is_owned = arrival.state == State::Owned;
  if (arrival.state != State::OnStack && !has_addresses(arrival.type))
    facts_[arrival.type].has_addresses = is_readable(load_pointer(&arrival.value));
  Id parent = adopt(arrival.parent, is_owned);
  const bool has_many_parents = !is_owned && has_other_parent(arrival, parent);
  if (has_many_parents) parent = {};
  Id left;
  Id id{.value = arrival.value};
  {
    Shard& shard = shard_of(id.value);
    const std::scoped_lock lock(shard.mutex);
    Entry* entry = entry_of(shard, id.value, arrival.type);
    const bool is_live = entry != nullptr && entry->state == State::Owned;
    if (is_live && (!is_owned || types_[arrival.type].is_shared)) {
      if (is_owned) ++entry->owners;
      if (is_owned) left = parent;
      id.serial = entry->serial;
    } else {
      if (is_live) left = entry->parent;
      // A handle that is borrowed again keeps its place, and does not push others out.
      const bool is_repeated = entry != nullptr && !is_owned && entry->state == arrival.state;
      if (entry == nullptr) entry = &shard.entries.emplace(id.value, Entry())->second;
      end_ownership(*entry);
      shard.held_bytes -= entry->held_bytes;
      id.serial =
          is_repeated ? entry->serial : (++shard.serials * kShards) + (&shard - shards_.data());
      *entry = {.serial = id.serial,
                .type = arrival.type,
                .state = arrival.state,
                .was_promised = arrival.was_promised,
                .has_many_parents = has_many_parents,
                .is_counted = is_owned,
                .route = arrival.route,
                .epoch = current_epoch(),
                .parent = parent,
                .created = arrival.event};
      if (is_owned) accounts_.add(arrival.event.origin, measure(*entry, id.value));
      if (!is_owned && !is_repeated) remember(shard, id);
    }
  }
  leave(left);
  return id;
}

// The entry that a value passed as `type` stands for. Sets the misuse if it is stale or another's.
LiveLedger::Entry* LiveLedger::judge(Shard& shard, uint64_t value, int type, Incident& incident) {
  recall(shard, value);
  Entry* entry = entry_of(shard, value, type);
  if (entry == nullptr) {
    for (Entry& other : with_value(shard.entries, value)) {
      const bool is_unique = !other.has_twin && other.state != State::OnStack &&
                             (occupies_address(other) || !facts_[type].has_forgotten);
      if (is_unique && is_certain(other)) entry = &other;
    }
    if (entry == nullptr) return nullptr;
    incident.misuse = Misuse::WrongType;
  } else if (entry->state == State::Released) {
    if (!is_certain(*entry)) return nullptr;
    incident.misuse = Misuse::UseAfterRelease;
    entry->is_misused = true;
  }
  incident.actual_type = entry->type;
  incident.was_promised = entry->was_promised;
  incident.created = entry->created;
  incident.released = entry->released;
  return entry;
}

void LiveLedger::receive_if_unknown(const Arrival& arrival) {
  Shard& shard = shard_of(arrival.value);
  std::unique_lock lock(shard.mutex);
  Incident ignored;
  if (judge(shard, arrival.value, arrival.type, ignored) != nullptr) return;
  lock.unlock();
  receive(arrival);
}

LiveLedger::Id LiveLedger::begin_use(uint64_t value, int type, const Event& event,
                                     const Param& param, Incident& incident) {
  Shard& shard = shard_of(value);
  std::unique_lock lock(shard.mutex);
  Entry* entry = judge(shard, value, type, incident);
  if (incident.misuse == Misuse::UseAfterRelease && entry->is_postponed)
    incident.misuse = Misuse::Finalized;
  if (entry == nullptr || incident.misuse != Misuse::None) return {};
  ++entry->users;
  entry->used = event;
  entry->used_as = &param;
  const Id id{.value = value, .serial = entry->serial};
  if (entry->state != State::Borrowed || !is_certain(*entry)) return id;
  const Id parent_id = entry->parent;
  lock.unlock();
  if (const auto parent = copy_of(parent_id); parent && parent->state == State::Released) {
    incident.misuse = Misuse::UseAfterParent;
    incident.released = parent->released;
  }
  return id;
}

void LiveLedger::end_use(const Id& id, pid_t thread) {
  Shard& shard = shard_of(id.value);
  const std::scoped_lock lock(shard.mutex);
  Entry* entry = entry_of(shard, id);
  if (entry == nullptr || entry->users == 0) return;
  --entry->users;
  if (entry->used.thread == thread) entry->used = {};
  if (!entry->is_counted || entry->route == 0) return;
  // The call may have resized the tensor, or given it another's storage.
  const std::pair before(entry->storage, entry->storage_bytes);
  const BindsanStorage storage = measure(*entry, id.value);
  if (before != std::pair(storage.identity, storage.bytes))
    accounts_.change(entry->created.origin, before.first, storage);
}

Event LiveLedger::creation_of_dependent(const Id& parent) {
  for (Shard& shard : shards_) {
    const std::scoped_lock lock(shard.mutex);
    for (const Entry& entry : shard.entries | std::views::values) {
      if (entry.state == State::Owned && !entry.has_escaped && entry.parent.serial == parent.serial)
        return entry.created;
    }
  }
  return {};
}

LiveLedger::Id LiveLedger::release(uint64_t value, int type, const Event& event, uint32_t own_uses,
                                   Incident& incident) {
  Shard& shard = shard_of(value);
  std::unique_lock lock(shard.mutex);
  Entry* entry = judge(shard, value, type, incident);
  if (entry == nullptr) return {};
  const Id id{.value = value, .serial = entry->serial};
  if (incident.misuse == Misuse::UseAfterRelease) incident.misuse = Misuse::DoubleRelease;
  if (incident.misuse == Misuse::WrongType) {
    // Whether the wrong function releases it is not known.
    end_ownership(*entry);
    entry->has_escaped = true;
  }
  if (incident.misuse != Misuse::None) return id;
  const Entry before = *entry;
  // Something unseen may have taken a reference of its own.
  const bool may_have_other_owner = before.has_escaped || facts_[type].has_unseen_owners;
  if (before.state == State::Owned && --entry->owners == 0) {
    end_ownership(*entry);
    entry->state = State::Released;
    entry->released = event;
    entry->epoch = may_have_other_owner ? 0 : current_epoch();
    remember(shard, id);
  }
  lock.unlock();

  if (before.state == State::OnStack) {
    incident.misuse = Misuse::StackRelease;
  } else if (before.state == State::Borrowed) {
    const std::optional<Entry> parent = copy_of(before.parent);
    const bool lives_in_parent = parent && parent->state == State::Owned && !before.has_escaped;
    if (lives_in_parent || is_certain(before)) incident.misuse = Misuse::BorrowedRelease;
  } else if (before.owners == 1) {
    leave(before.parent);
    if (may_have_other_owner) return id;
    if (before.users > own_uses) {
      incident.misuse = Misuse::ReleaseInUse;
      incident.other = before.used;
      incident.place = before.used_as->name;
    } else if (before.dependents > 0) {
      incident.other = creation_of_dependent(id);
      if (incident.other.thread != 0) incident.misuse = Misuse::ParentReleasedFirst;
    }
  }
  return id;
}

LiveLedger::Id LiveLedger::find(uint64_t value, int type) {
  Shard& shard = shard_of(value);
  const std::scoped_lock lock(shard.mutex);
  recall(shard, value);
  Id id{.value = value};
  for (const Entry& entry : with_value(shard.entries, value)) {
    if (id.serial == 0 || entry.type == type) id.serial = entry.serial;
  }
  return id;
}

void LiveLedger::forget(uint64_t value, int type) {
  Shard& shard = shard_of(value);
  std::unique_lock lock(shard.mutex);
  const Entry* entry = entry_of(shard, value, type);
  if (entry == nullptr || entry->held_bytes != 0) return;
  const Id parent = entry->state == State::Owned ? entry->parent : Id{};
  erase(shard, {.value = value, .serial = entry->serial});
  lock.unlock();
  leave(parent);
}

void LiveLedger::doubt(uint64_t value, int type) {
  const std::optional<Entry> entry = copy_of(find(value, type));
  if (entry && (entry->state != State::Owned || types_[type].is_shared)) forget(value, type);
}

void LiveLedger::mark_escaped(uint64_t value) {
  Shard& shard = shard_of(value);
  const std::scoped_lock lock(shard.mutex);
  for (Entry& entry : with_value(shard.entries, value)) {
    entry.has_escaped = true;
    end_ownership(entry);
  }
}

void LiveLedger::begin_unseen() {
  ++unseen_sources_;
  ++epoch_;
}

void LiveLedger::lock() {
  for (Shard& shard : shards_) shard.mutex.lock();
}

void LiveLedger::unlock() {
  for (Shard& shard : shards_) shard.mutex.unlock();
}

void LiveLedger::restart_in_child() {
  for (Shard& shard : shards_) {
    const std::scoped_lock lock(shard.mutex);
    for (Entry& entry : shard.entries | std::views::values) {
      entry.users = 0;
      entry.is_counted = false;
    }
  }
}

}  // namespace bindsan::watch
