#pragma once

#include <mutex>
#include <string_view>
#include <unordered_map>

#include "harness/watch/preload/journal_writer.h"
#include "harness/watch/preload/live_ledger.h"
#include "harness/watch/preload/loans.h"
#include "harness/watch/preload/stress.h"

namespace bindsan::watch {

// The state of a watched process. It is made when the host first reaches for the binding, so other
// processes pay nothing, and never destroyed, since finalizers may run while the process exits.
class Watcher {
 public:
  // Null if there is no session, or no room in it, or it watches another library.
  static Watcher* get(const Module& binding);
  // Null too if it has not been needed yet.
  static Watcher* existing();

  // Readies this thread, and this process after a fork. False if calls must pass unwatched.
  bool prepare();

  // Null if that export is not wrapped.
  const Routine* find_routine(std::string_view name) const;
  uint32_t index_of(const Routine& routine) const { return &routine - plan.routines.data(); }

  void attach(const Module& binding);
  bool is_in_binding(uintptr_t address) const { return begin_ <= address && address < end_; }
  // Puts wrappers into the slots of the binding's own table, whose size no header can tell.
  void wrap_table(void* entry);
  // For when a .NET program has ended, and its runtime has not.
  void settle();
  void note_exit();

  const Plan plan;
  Stress stress{*this};
  Loans loans{*this};
  StorageGauge gauge{plan};
  JournalWriter writer;
  std::optional<Accounts> accounts;
  std::optional<LiveLedger> ledger;

 private:
  Watcher(Plan loaded, const SessionLink& link);
  static Watcher* load(const Module& binding);
  void unlock_after_fork();

  std::unordered_map<std::string_view, const Routine*> exports_;
  std::atomic<uintptr_t> begin_ = UINTPTR_MAX;
  std::atomic<uintptr_t> end_ = 0;
  std::once_flag table_wrapped_;
  std::mutex restart_mutex_;
  std::atomic<bool> is_new_child_ = false;
};

}  // namespace bindsan::watch
