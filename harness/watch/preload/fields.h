#pragma once

#include <span>

#include "harness/api/call_in_memory.h"
#include "harness/api/raw_values.h"
#include "harness/watch/plan.h"

namespace bindsan::watch {

// The arguments of a call or the fields of a struct, read where the host has put them.
class Fields final : public CallInMemory {
 public:
  Fields(const Plan& plan, std::span<const Param> params, void* base)
      : CallInMemory(params), plan_(plan), base_(static_cast<std::byte*>(base)) {}

  Fields fields_of(const Type& type, std::byte* base) const {
    return {plan_, fields_at(type, base), base};
  }
  std::byte* place(const Param& param) const { return base_ + param.offset; }

  // The index of the code with that value, or kNone.
  int find_code(const Type& type, int64_t number) const;

  // Calls visit(type, place, fields) with each handle in a value. False if some are out of reach.
  template <typename Visit>
  bool for_each_handle_in(const Type& type, std::byte* place, const Visit& visit);

  // A call of our own could change what the host sees.
  std::optional<int64_t> query(int /*function*/, int /*param*/) override { return std::nullopt; }

 protected:
  const void* place_of(int param) const override { return place(params()[param]); }
  const Dtype* dtype_in(int param) override;
  std::optional<int64_t> age_of_handle_in(int /*param*/) override { return std::nullopt; }

 private:
  const Plan& plan_;
  std::byte* base_;
};

template <typename Visit>
bool Fields::for_each_handle_in(const Type& type, std::byte* place, const Visit& visit) {
  if (type.kind == Kind::Handle) visit(type, place, *this);
  if (type.members.empty() || !holds_kind(type, Kind::Handle)) return true;
  bool is_complete = true;
  if (type.kind == Kind::Struct) {
    Fields fields = fields_of(type, place);
    for (const Param& field : fields.params())
      is_complete &= fields.for_each_handle_in(field.type, fields.place(field), visit);
    return is_complete;
  }
  std::byte* elements = load_pointer(place);
  if (elements == nullptr) return true;
  const std::optional<size_t> count = type.kind == Kind::Array ? count_at(type, elements) : 1;
  for (size_t i = 0; i < count.value_or(0); ++i)
    is_complete &= for_each_handle_in(type.element(), elements + (i * type.element().size), visit);
  return count && is_complete;
}

}  // namespace bindsan::watch
