// The handles that the host has received in one program.
#pragma once

#include <cstdint>
#include <vector>

#include "harness/api/model.h"

namespace bindsan {

class Ledger {
 public:
  struct Entry {
    uint64_t value = 0;
    int handle = kNone;
    int made_by = kNone;  // A function.
    int parent = kNone;   // The entry that must outlive this one.
    bool is_owned = false;
    bool is_live = true;
    bool is_pinned = false;      // The binding keeps it, so it is released last.
    bool is_unfinished = false;  // A builder, which no call has consumed.
  };

  // Forgets the entries from `first` on.
  void truncate(int first);
  int add(const Entry& entry);
  Entry& operator[](int entry) { return entries_[entry]; }
  int size() const { return static_cast<int>(entries_.size()); }

  void bind(int variable, int entry);
  // kNone if the call that was to define the variable gave no handle.
  int entry_of(int variable) const;

  // The live entry that owns that value, or kNone.
  int owner_of(int handle, uint64_t value) const;
  // The function that has handed over a live handle of that value, or kNone.
  int maker_of(uint64_t value) const;
  // The newest live entry whose parent is `entry`, or kNone.
  int dependent_of(int entry) const;
  // Of the entries from `first` on, the live owned one to release next, or kNone.
  int next_to_release(int first) const;

 private:
  template <typename Predicate>
  int newest(Predicate predicate, int first = 0) const;

  std::vector<Entry> entries_;
  std::vector<int> entry_by_variable_;
};

}  // namespace bindsan
