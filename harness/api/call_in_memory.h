#pragma once

#include <cstddef>

#include "harness/api/call_plan.h"

namespace bindsan {

// The fields of the struct at `base` that lie within the size which it states for itself.
std::span<const Param> fields_at(const Type& type, const std::byte* base);

// The plan of a call whose arguments lie in this process's memory.
class CallInMemory : public CallPlan {
 public:
  using CallPlan::CallPlan;

  // Of an array among the arguments or results. `elements` is not null.
  std::optional<size_t> count_at(const Type& array, const std::byte* elements);

 protected:
  virtual const void* place_of(int param) const = 0;

  std::optional<int64_t> number_in(int param) final;
  std::optional<size_t> count_in(int param) override;
  int64_t element_in(int param, size_t index) final;

 private:
  // Where the value of held_type() lies, or null.
  const void* held_place(int param) const;
};

}  // namespace bindsan
