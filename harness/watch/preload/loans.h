// Under --stress, the arrays and delegates that a .NET host has lent to the binding.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>

#include "harness/watch/preload/fields.h"
#include "harness/watch/preload/live_ledger.h"
#include "harness/watch/registers.h"

namespace bindsan::watch {

class Watcher;

// Thread-safe. No managed code runs under its lock, since that may wait for a collection.
class Loans {
 public:
  explicit Loans(Watcher& watcher) : watcher_(watcher) {}

  // Puts a guard in the place of each callback, and if `follows_arrays`, follows those that the
  // binding keeps. Returns a number for set_keeper(), or zero.
  uint64_t lend(Fields& arguments, const Event& call, bool follows_arrays);
  // The handle through which the binding uses those arrays.
  void set_keeper(uint64_t loan, const LiveLedger::Id& keeper);

  // Reports an array that one of `uses` keeps, if a collection moves it.
  void check_arrays(std::span<const LiveLedger::Id> uses, const Event& call);
  // For a guard. False if the delegate is gone, which is reported.
  bool admit_callback(void* function, const Registers& registers);

 private:
  struct Array {
    uint64_t loan = 0;
    const void* address = nullptr;
    std::shared_ptr<void> followed;
    const Param* param = nullptr;
    void* deleter = nullptr;
    Event lent;
    uint64_t keeper = 0;  // A serial number.
    int checks_left = 3;
  };

  struct Delegate {
    const Param* param = nullptr;
    Event lent;
  };

  // Moves them out, so that they are dropped once the lock is free.
  template <typename Predicate>
  std::vector<Array> take_arrays(const Predicate& is_taken);
  void guard_callbacks(Fields& arguments, const Event& call);

  Watcher& watcher_;
  std::mutex mutex_;
  uint64_t loans_ = 0;
  std::deque<Array> arrays_;                       // The oldest first.
  std::unordered_map<void*, Delegate> delegates_;  // By function.
};

}  // namespace bindsan::watch
