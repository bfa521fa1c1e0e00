#include "harness/exec/loans.h"

#include <algorithm>

namespace bindsan {

void Loans::finish_program() {
  for (const Loan& loan : loans_) {
    const bool is_still_held = loan.until == Lifetime::Until::Deleter && !loan.has_ended;
    if (loan.memory != nullptr && !is_still_held) pool_.release(loan.memory);
  }
  loans_.clear();
}

int Loans::add(const Loan& loan) {
  loans_.push_back(loan);
  return size() - 1;
}

std::byte* Loans::lend(Loan loan) {
  loan.memory = pool_.acquire(loan.size);
  if (loan.memory != nullptr) add(loan);
  return loan.memory;
}

void Loans::end(int loan) {
  Loan& ended = loans_[loan];
  if (ended.has_ended) return;
  ended.has_ended = true;
  if (ended.memory != nullptr) pool_.revoke(ended.memory, protects_pages_);
}

void Loans::end(Lifetime::Until until, int holder, int first) {
  for (int i = first; i < size(); ++i) {
    if (loans_[i].until == until && loans_[i].holder == holder) end(i);
  }
}

const Loan* Loans::find(uintptr_t address) const {
  const std::optional<GuardedPool::Block> block = pool_.find(address);
  if (!block) return nullptr;
  const auto found = std::ranges::find(loans_, block->bytes.data(), &Loan::memory);
  return found == loans_.end() ? nullptr : &*found;
}

}  // namespace bindsan
