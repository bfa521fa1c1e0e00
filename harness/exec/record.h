// The parameters of a call or callback, or the fields of a struct, as they lie in memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "harness/api/model.h"
#include "harness/api/raw_values.h"

namespace bindsan {

struct Host;

class Record final : public ExpressionInputs {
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

  std::span<const Param> params() const { return params_; }
  Member& operator[](size_t index) { return members_[index]; }

  // Of one element of an array among the members, in bytes; nothing if its dtype has no size.
  std::optional<size_t> element_size(const Type& array);
  // Of an array among the members whose length is an expression.
  std::optional<size_t> element_count(const Type& array);

  std::optional<int64_t> integer(int param) override;
  std::vector<int64_t> integers(int param) override;
  std::optional<int64_t> item_size(int param) override;
  std::optional<int64_t> query(int function, int param) override;

 private:
  Host& host_;
  std::span<const Param> params_;
  std::array<Member, kMostParams> members_;
};

}  // namespace bindsan
