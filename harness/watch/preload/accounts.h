// Which origin holds which tensor storage, kept in the journal as handles come and go.
#pragma once

#include <mutex>
#include <set>
#include <unordered_map>
#include <vector>

#include "harness/watch/preload/own_memory.h"
#include "harness/watch/preload/storage_gauge.h"
#include "harness/watch/protocol.h"

namespace bindsan::watch {

// Thread-safe. It takes no lock of the ledger, so the ledger may call it under one.
class Accounts {
 public:
  Accounts(Journal& journal, StorageGauge& gauge);

  void add(uint32_t origin, const BindsanStorage& storage);
  void remove(uint32_t origin, const void* storage);
  // A handle's storage has grown, or it has another.
  void change(uint32_t origin, const void* old_storage, const BindsanStorage& storage);

  // Between calls, since it asks the allocators.
  void sample_if_due();
  // From now on, what finalizers release has only been waiting for them.
  void begin_settling();
  void end_settling(bool is_settled);
  // Before the runtime's destructors, which free much that was no cache; and after all of them.
  void note_exit_begun();
  void note_exit();

  // For fork. The child answers only for the handles that it makes.
  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }
  void restart_in_child(Journal& journal);

 private:
  static constexpr double kFirstInterval = 0.05;  // Seconds between samples.

  struct Holder {
    uint32_t origin;
    uint64_t handles;
  };

  struct Storage {
    Holding size{};
    std::pmr::vector<Holder> holders;  // The oldest first.
  };

  void book(uint32_t origin, const Holding& change);
  void hold(uint32_t origin, const BindsanStorage& storage);
  void let_go(uint32_t origin, const void* storage);
  void note_release(uint32_t origin, const Holding& freed);
  void note_if_peak();
  void read_heap();
  void read_devices();
  void take_sample();

  Journal* journal_;
  StorageGauge& gauge_;
  std::mutex mutex_;
  OwnMemory own_memory_;
  std::pmr::unordered_map<const void*, Storage> storages_{&own_memory_};
  std::set<int> devices_;
  std::atomic<bool> have_devices_changed_ = false;
  bool is_settling_ = false;
  double start_;
  double interval_ = kFirstInterval;
  std::atomic<double> next_sample_ = 0;
};

}  // namespace bindsan::watch
