#include "harness/exec/loans.h"

#include <algorithm>
#include <bit>

namespace bindsan {

void Loans::take_back(int first) {
  for (const Loan& loan : std::span(loans_).subspan(first)) {
    const bool is_still_held = loan.until == Lifetime::Until::Deleter && !loan.has_ended;
    if (loan.memory != nullptr && !is_still_held) pool_.release(loan.memory);
  }
  loans_.resize(first);
}

int Loans::add(const Loan& loan) {
  loans_.push_back(loan);
  return size() - 1;
}

std::byte* Loans::lend(Loan loan) {
  // Any other block is aligned by its size, but bytes may be meant for something wider.
  const Type& type = loan.param->type;
  const bool is_bytes = type.kind == Kind::Array && type.element().size == 1;
  const size_t alignment = is_bytes ? std::min(std::bit_floor(loan.size | 1), sizeof(double)) : 1;
  loan.memory = pool_.acquire(loan.size, alignment);
  if (loan.memory != nullptr) add(loan);
  return loan.memory;
}

void Loans::end(int loan) {
  Loan& ended = loans_[loan];
  if (ended.has_ended) return;
  ended.has_ended = true;
  if (ended.memory != nullptr) {
    pool_.revoke(ended.memory, protects_pages_ || ended.until != Lifetime::Until::Return);
  }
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
