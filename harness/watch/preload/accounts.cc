#include "harness/watch/preload/accounts.h"

#include <dlfcn.h>

#include "harness/watch/preload/clock.h"
#include "harness/watch/preload/modules.h"
#include "harness/watch/preload/this_thread.h"

namespace bindsan::watch {
namespace {

constexpr Holding kOneHandle{.handles = 1};

// The struct of mallinfo2(), which is newer than the C library that we are built for.
struct HeapInfo {
  size_t arena, ordblks, smblks, hblks, hblkhd, usmblks, fsmblks, uordblks, fordblks, keepcost;
};

// Looked up as we load, since a look-up under our lock could wait for a library's constructor.
const auto heap_info = reinterpret_cast<HeapInfo (*)()>(real_dlsym()(RTLD_DEFAULT, "mallinfo2"));

Holding size_of(const BindsanStorage& storage) {
  return {.bytes = storage.bytes, .device_bytes = storage.device != 0 ? storage.bytes : 0};
}

}  // namespace

Accounts::Accounts(Journal& journal, StorageGauge& gauge)
    : journal_(&journal), gauge_(gauge), start_(coarse_seconds()) {}

void Accounts::book(uint32_t origin, const Holding& change) {
  MemoryJournal& memory = journal_->memory;
  Account& account = journal_->accounts[origin];
  if (std::exchange(account.saved_peak, memory.peaks) != memory.peaks) account.saved = account.now;
  account.now += change;
  memory.total += change;
  if (change.device_bytes != 0) have_devices_changed_ = true;
}

void Accounts::note_if_peak() {
  MemoryJournal& memory = journal_->memory;
  if (memory.total <= memory.peak) return;
  memory.peak = memory.total;
  ++memory.peaks;
}

void Accounts::hold(uint32_t origin, const BindsanStorage& storage) {
  if (storage.identity == nullptr) return;
  if (storage.device != 0) devices_.insert(storage.device);
  Storage& known =
      storages_
          .try_emplace(storage.identity, Storage{.holders = std::pmr::vector<Holder>(&own_memory_)})
          .first->second;
  const auto holder = std::ranges::find(known.holders, origin, &Holder::origin);
  if (holder != known.holders.end()) {
    ++holder->handles;
  } else {
    known.holders.push_back({.origin = origin, .handles = 1});
  }
  Holding growth = -std::exchange(known.size, size_of(storage));
  book(known.holders.front().origin, growth += known.size);
}

void Accounts::let_go(uint32_t origin, const void* storage) {
  const auto found = storages_.find(storage);
  if (found == storages_.end()) return;
  auto& [size, holders] = found->second;
  const auto holder = std::ranges::find(holders, origin, &Holder::origin);
  if (holder == holders.end() || --holder->handles > 0) return;
  book(holders.front().origin, -size);
  holders.erase(holder);
  if (!holders.empty()) return book(holders.front().origin, size);
  note_release(origin, size);
  storages_.erase(found);
}

void Accounts::note_release(uint32_t origin, const Holding& freed) {
  Account& account = journal_->accounts[origin];
  if (this_thread.is_finalizer) (is_settling_ ? account.waiting : account.finalized) += freed;
}

void Accounts::add(uint32_t origin, const BindsanStorage& storage) {
  const std::scoped_lock lock(mutex_);
  book(origin, kOneHandle);
  hold(origin, storage);
  note_if_peak();
}

void Accounts::remove(uint32_t origin, const void* storage) {
  const std::scoped_lock lock(mutex_);
  book(origin, -kOneHandle);
  note_release(origin, kOneHandle);
  let_go(origin, storage);
}

void Accounts::change(uint32_t origin, const void* old_storage, const BindsanStorage& storage) {
  const std::scoped_lock lock(mutex_);
  hold(origin, storage);
  let_go(origin, old_storage);
  note_if_peak();
}

void Accounts::read_heap() {
  const HeapInfo heap = heap_info != nullptr ? heap_info() : HeapInfo();
  journal_->memory.last.heap_used = static_cast<int64_t>(heap.uordblks + heap.hblkhd);
  journal_->memory.last.heap_cached = static_cast<int64_t>(heap.fordblks);
}

void Accounts::read_devices() {
  MemoryLevel& level = journal_->memory.last;
  level.device_used = level.device_cached = 0;
  for (const int device : devices_) {
    const BindsanDeviceUse use = gauge_.device_use(device);
    level.device_used += use.used;
    level.device_cached += use.cached;
  }
}

void Accounts::take_sample() {
  MemoryJournal& memory = journal_->memory;
  if (memory.samples_used == memory.samples.size()) {
    memory.samples_used /= 2;
    for (size_t i = 0; i < memory.samples_used; ++i) memory.samples[i] = memory.samples[2 * i];
    interval_ *= 2;
  }
  memory.last.seconds = coarse_seconds() - start_;
  memory.last.held = memory.total;

  std::vector<MemoryJournal::Share> shares;
  for (uint32_t origin = Journal::kMostRoutines; origin < journal_->origins_used; ++origin) {
    if (const int64_t bytes = journal_->accounts[origin].now.bytes)
      shares.push_back({.origin = origin, .bytes = bytes});
  }
  MemoryJournal::Sample sample{.level = memory.last};
  std::ranges::partial_sort_copy(shares, sample.largest, std::greater(),
                                 &MemoryJournal::Share::bytes, &MemoryJournal::Share::bytes);
  memory.samples[memory.samples_used] = sample;
  ++memory.samples_used;
}

void Accounts::sample_if_due() {
  if (!have_devices_changed_ && coarse_seconds() < next_sample_) return;
  const std::scoped_lock lock(mutex_);
  have_devices_changed_ = false;
  read_devices();
  if (coarse_seconds() < next_sample_) return;
  // malloc walks all its free blocks to count them.
  constexpr double kRestPerWork = 500;
  const double cpu_before = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  read_heap();
  take_sample();
  const double work = seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
  next_sample_ = coarse_seconds() + std::max(interval_, kRestPerWork * work);
}

void Accounts::begin_settling() {
  const std::scoped_lock lock(mutex_);
  read_heap();
  take_sample();
  is_settling_ = true;
}

void Accounts::end_settling(bool is_settled) {
  const std::scoped_lock lock(mutex_);
  is_settling_ = false;
  journal_->memory.is_settled = is_settled;
}

// exit() may come from a signal handler, on a thread that has the lock.
void Accounts::note_exit_begun() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock.owns_lock()) read_heap();
}

void Accounts::note_exit() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock.owns_lock()) take_sample();
}

void Accounts::restart_in_child(Journal& journal) {
  const std::scoped_lock lock(mutex_);
  journal_ = &journal;
  storages_.clear();
  devices_.clear();
  start_ = coarse_seconds();
  interval_ = kFirstInterval;
}

}  // namespace bindsan::watch
