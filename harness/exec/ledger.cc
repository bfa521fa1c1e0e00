#include "harness/exec/ledger.h"

namespace bindsan {

template <typename Predicate>
int Ledger::newest(Predicate predicate) const {
  for (int i = size() - 1; i >= 0; --i) {
    if (entries_[i].is_live && predicate(entries_[i])) return i;
  }
  return kNone;
}

void Ledger::clear() {
  entries_.clear();
  entry_by_variable_.clear();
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

int Ledger::dependent_of(int entry) const {
  return newest([&](const Entry& e) { return e.parent == entry; });
}

int Ledger::next_to_release() const {
  const int unpinned = newest([](const Entry& e) { return e.is_owned && !e.is_pinned; });
  return unpinned != kNone ? unpinned : newest([](const Entry& e) { return e.is_owned; });
}

}  // namespace bindsan
