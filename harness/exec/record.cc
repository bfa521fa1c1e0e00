#include "harness/exec/record.h"

#include "harness/exec/host.h"
#include "harness/exec/invocation.h"

namespace bindsan {

Record::Record(Host& host, std::span<const Param> params) : host_(host), params_(params) {
  for (size_t i = 0; i < params.size(); ++i) members_[i] = {.entry = kNone};
}

Record::Record(Host& host, std::span<const Param> fields, void* base) : Record(host, fields) {
  for (size_t i = 0; i < fields.size(); ++i) {
    members_[i].place = static_cast<std::byte*>(base) + fields[i].offset;
  }
}

std::optional<size_t> Record::element_size(const Type& array) {
  return array.dtype_param == kNone ? array.element().size : item_size(array.dtype_param);
}

std::optional<size_t> Record::element_count(const Type& array) {
  const std::optional<int64_t> length = evaluate(array.length.expression, *this);
  const std::optional<size_t> size = element_size(array);
  if (!length || !size || *length < 0) return std::nullopt;
  if (!array.length.in_bytes) return *length;
  return *length % *size == 0 ? std::optional(*length / *size) : std::nullopt;
}

std::optional<int64_t> Record::integer(int param) {
  const Type* type = &params_[param].type;
  const void* place = members_[param].place;
  if (type->kind == Kind::Handle) return members_[param].entry;
  if (type->kind == Kind::Pointer) {
    type = &type->element();
    place = load_pointer(place);
  }
  const bool is_integer =
      type->kind == Kind::Int || type->kind == Kind::Bool || type->kind == Kind::Code;
  return is_integer && place != nullptr ? std::optional(load_integer(place, *type)) : std::nullopt;
}

std::vector<int64_t> Record::integers(int param) {
  const Type& array = params_[param].type;
  std::vector<int64_t> result(members_[param].count);
  if (array.kind != Kind::Array || array.element().kind != Kind::Int) return result;
  const std::byte* elements = load_pointer(members_[param].place);
  for (size_t i = 0; i < result.size(); ++i) {
    result[i] = load_integer(elements + (i * array.element().size), array.element());
  }
  return result;
}

std::optional<int64_t> Record::item_size(int param) {
  const Dtype* dtype = members_[param].dtype;
  return dtype != nullptr ? std::optional<int64_t>(dtype->size()) : std::nullopt;
}

std::optional<int64_t> Record::query(int function, int param) {
  if (params_[param].type.kind != Kind::Handle || members_[param].entry == kNone)
    return std::nullopt;
  return invoke_on(host_, function, members_[param].entry).first_integer;
}

}  // namespace bindsan
