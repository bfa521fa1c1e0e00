#include "harness/watch/preload/stress.h"

#include <bit>

#include "harness/support/hash.h"
#include "harness/watch/preload/activation.h"
#include "harness/watch/preload/clock.h"
#include "harness/watch/preload/this_thread.h"

namespace bindsan::watch {

bool Stress::can_stress(const Event& call) const {
  return watcher_.plan.stresses && !this_thread.is_finalizer && dotnet_agent() != nullptr &&
         watcher_.writer.journal().descriptions[call.origin].is_dotnet;
}

std::optional<Collection> Stress::due(const Event& call, uint64_t occasion) {
  constexpr uint64_t kFirstFew = 3;
  // So that a short run is the same on any machine.
  constexpr uint64_t kFreeCollections = 500;
  constexpr double kShareOfTime = 0.2;
  const Journal& journal = watcher_.writer.journal();
  const Journal::Description& stack = journal.descriptions[call.origin];
  const uint64_t method =
      hash_pair(hash_pair(journal.origins[call.origin].routine, occasion), stack.frames[0]);
  // The import's stub, the wrapper, and its caller, which decides what stays alive.
  uint64_t site = method;
  for (const uintptr_t address : std::span(journal.origins[call.origin].return_addresses).first(3))
    site = hash_pair(site, address);

  const std::scoped_lock lock(mutex_);
  if (visits_.empty()) start_ = coarse_seconds();
  if (++visits_[method] == 1) {
    ++visits_[site];
    return Collection::Full;
  }
  const uint64_t visit = ++visits_[site];
  if (visit > kFirstFew && !std::has_single_bit(visit)) return std::nullopt;
  if (journal.collections < kFreeCollections ||
      seconds_spent_ < kShareOfTime * (coarse_seconds() - start_)) {
    return Collection::Full;
  }
  // It costs little in a large heap, and finds the temporaries, which most such bugs are about.
  return visit == 1 ? std::optional(Collection::Young) : std::nullopt;
}

void Stress::collect(Collection collection) {
  const double start = coarse_seconds();
  const bool is_finished = collector_.collect(collection);
  seconds_spent_ += coarse_seconds() - start;
  Journal& journal = watcher_.writer.journal();
  ++journal.collections;
  if (!is_finished) ++journal.unfinished_collections;
}

bool Stress::should_hold(int type) const {
  return collector_.is_collecting() && !is_settling_ &&
         std::ranges::count(watcher_.plan.independent_types, type) != 0;
}

void Stress::hold(const LiveLedger::Id& id, void* function, const Registers& registers) {
  const std::scoped_lock lock(mutex_);
  held_.push_back({.id = id,
                   .function = function,
                   .registers = registers,
                   .seconds = coarse_seconds(),
                   .calls_started = watcher_.writer.journal().calls_started});
}

void Stress::make_held_releases() {
  // Both, since any thread may have read the handle, and then run or slept for a while.
  constexpr double kSeconds = 1;
  constexpr uint64_t kCalls = 1000;
  if (this_thread.makes_held_release) return;
  for (;;) {
    std::unique_lock lock(mutex_);
    if (held_.empty() || coarse_seconds() < held_.front().seconds + kSeconds ||
        watcher_.writer.journal().calls_started < held_.front().calls_started + kCalls) {
      return;
    }
    HeldRelease release = held_.front();
    held_.pop_front();
    lock.unlock();
    if (!watcher_.ledger->end_postponement(release.id)) continue;
    this_thread.makes_held_release = true;
    invoke_release(*watcher_.ledger, release.id, release.function, release.registers);
    this_thread.makes_held_release = false;
  }
}

void Stress::settle() {
  // A finalizer may let go of objects that have their own.
  constexpr int kMostRounds = 8;
  is_settling_ = true;
  watcher_.accounts->begin_settling();
  const Holding& total = watcher_.writer.journal().memory.total;
  int quiet_rounds = 0;
  for (int round = 0; round < kMostRounds && quiet_rounds < 2; ++round) {
    const int64_t before = total.handles;
    const bool is_finished = collector_.collect(Collection::Full);
    quiet_rounds = is_finished && total.handles == before ? quiet_rounds + 1 : 0;
  }
  watcher_.accounts->end_settling(quiet_rounds > 0);
}

}  // namespace bindsan::watch
