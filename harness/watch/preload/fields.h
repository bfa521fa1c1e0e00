#pragma once

#include <span>

#include "harness/api/model.h"
#include "harness/api/raw_values.h"
#include "harness/watch/plan.h"

namespace bindsan::watch {

// The arguments of a call or the fields of a struct, read where the host has put them.
class Fields final : public ExpressionInputs {
 public:
  Fields(std::span<const Param> params, void* base)
      : params_(params), base_(static_cast<std::byte*>(base)) {}
  // Only the fields within the size that the struct states for itself.
  static Fields of_struct(const Type& type, std::byte* base);

  std::span<const Param> params() const { return params_; }
  std::byte* place(const Param& param) const { return base_ + param.offset; }

  // Of an array among the fields. Nothing if only the binding could tell, or it cannot be true.
  std::optional<size_t> element_count(const Type& array, const std::byte* elements);

  // Calls visit(type, place, fields) with each handle in a value. False if some are out of reach.
  template <typename Visit>
  bool for_each_handle_in(const Type& type, std::byte* place, const Visit& visit);

  std::optional<int64_t> integer(int param) override;
  std::vector<int64_t> integers(int param) override;
  std::optional<int64_t> item_size(int /*param*/) override { return std::nullopt; }
  std::optional<int64_t> query(int /*function*/, int /*param*/) override { return std::nullopt; }

 private:
  std::span<const Param> params_;
  std::byte* base_;
};

template <typename Visit>
bool Fields::for_each_handle_in(const Type& type, std::byte* place, const Visit& visit) {
  if (type.kind == Kind::Handle) visit(type, place, *this);
  if (type.members.empty() || !holds_kind(type, Kind::Handle)) return true;
  bool is_complete = true;
  if (type.kind == Kind::Struct) {
    Fields fields = of_struct(type, place);
    for (const Param& field : fields.params())
      is_complete &= fields.for_each_handle_in(field.type, fields.place(field), visit);
    return is_complete;
  }
  std::byte* elements = load_pointer(place);
  if (elements == nullptr) return true;
  const std::optional<size_t> count = type.kind == Kind::Array ? element_count(type, elements) : 1;
  for (size_t i = 0; i < count.value_or(0); ++i)
    is_complete &= for_each_handle_in(type.element(), elements + (i * type.element().size), visit);
  return count && is_complete;
}

}  // namespace bindsan::watch
