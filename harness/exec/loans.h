// The memory and callbacks that the host has lent to the binding in one program. Each loan ends
// as soon as the contract allows, and memory is then made unusable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "harness/api/model.h"
#include "harness/exec/guarded_pool.h"

namespace bindsan {

struct Loan {
  int function = kNone;
  const Param* param = nullptr;
  Lifetime::Until until = Lifetime::Until::Return;
  // The loan of the deleter, or the ledger entry of the handle, which is kResult until known.
  int holder = kNone;
  std::byte* memory = nullptr;  // Null for a callback.
  size_t size = 0;
  bool has_ended = false;
};

class Loans {
 public:
  // With `protects_pages`, even loans that end with their call are closed to uninstrumented code.
  void start_program(bool protects_pages) { protects_pages_ = protects_pages; }
  // Takes back the loans from index `first` on, except memory whose deleter is still to run.
  void take_back(int first);

  int add(const Loan& loan);
  // Adds a loan of zeroed memory of exactly `loan.size` bytes. Null if that is too much.
  std::byte* lend(Loan loan);

  // Ends the loans from index `first` on that last until this holder is gone.
  void end(Lifetime::Until until, int holder, int first = 0);
  void end(int loan);

  Loan& operator[](int loan) { return loans_[loan]; }
  size_t blocks_in_use() const { return pool_.blocks_in_use(); }
  int size() const { return static_cast<int>(loans_.size()); }
  // The loan whose memory or guard page holds `address`, or null.
  const Loan* find(uintptr_t address) const;

 private:
  GuardedPool pool_;
  std::vector<Loan> loans_;
  bool protects_pages_ = true;
};

}  // namespace bindsan
