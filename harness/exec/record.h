// The parameters of a call or callback, or the fields of a struct, as they lie in memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "harness/api/call_in_memory.h"
#include "harness/api/raw_values.h"

namespace bindsan {

struct Host;

class Record final : public CallInMemory {
 public:
  struct Member {
    void* place;
    size_t count;        // Of an array that the host made.
    int entry;           // A handle's ledger entry, or a callback's loan.
    const Dtype* dtype;  // What a code stands for.
  };

  // The places are still to be set.
  Record(Host& host, std::span<const Param> params);
  // The fields of the struct at `base`.
  Record(Host& host, std::span<const Param> fields, void* base);

  Member& operator[](size_t index) { return members_[index]; }

  std::optional<int64_t> query(int function, int param) override;

 protected:
  const void* place_of(int param) const override { return members_[param].place; }
  const Dtype* dtype_in(int param) override { return members_[param].dtype; }
  std::optional<int64_t> age_of_handle_in(int param) override { return members_[param].entry; }
  std::optional<size_t> count_in(int param) override;

 private:
  Host& host_;
  std::array<Member, kMostParams> members_;
};

}  // namespace bindsan
