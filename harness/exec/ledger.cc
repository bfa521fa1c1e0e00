#include "harness/exec/ledger.h"

namespace bindsan {

template <typename Predicate>
int Ledger::newest(Predicate predicate, int first) const {
  for (int i = size() - 1; i >= first; --i) {
    if (entries_[i].is_live && predicate(entries_[i])) return i;
  }
  return kNone;
}

void Ledger::truncate(int first) {
  entries_.resize(first);
  for (int& entry : entry_by_variable_) {
    if (entry >= first) entry = kNone;
  }
}

int Ledger::add(const Entry& entry) {
  entries_.push_back(entry);
  return size() - 1;
}

void Ledger::bind(int variable, int entry) {
  if (variable >= std::ssize(entry_by_variable_)) entry_by_variable_.resize(variable + 1, kNone);
  entry_by_variable_[variable] = entry;
}

int Ledger::entry_of(int variable) const {
  return variable < std::ssize(entry_by_variable_) ? entry_by_variable_[variable] : kNone;
}

int Ledger::owner_of(int handle, uint64_t value) const {
  return newest(
      [&](const Entry& e) { return e.is_owned && e.value == value && e.handle == handle; });
}

int Ledger::maker_of(uint64_t value) const {
  const int entry = newest([&](const Entry& e) { return e.is_owned && e.value == value; });
  return entry == kNone ? kNone : entries_[entry].made_by;
}

int Ledger::dependent_of(int entry) const {
  return newest([&](const Entry& e) { return e.parent == entry; });
}

int Ledger::next_to_release(int first) const {
  const int unpinned = newest([](const Entry& e) { return e.is_owned && !e.is_pinned; }, first);
  return unpinned != kNone ? unpinned : newest([](const Entry& e) { return e.is_owned; }, first);
}

}  // namespace bindsan
