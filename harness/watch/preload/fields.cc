#include "harness/watch/preload/fields.h"

namespace bindsan::watch {

Fields Fields::of_struct(const Type& type, std::byte* base) {
  std::span<const Param> fields = type.members;
  const auto size_field = std::ranges::find(fields, Source::Size, &Param::source);
  if (size_field == fields.end()) return {fields, base};
  const auto size =
      static_cast<uint64_t>(load_integer(base + size_field->offset, size_field->type));
  while (!fields.empty() && fields.back().offset + fields.back().type.size > size)
    fields = fields.first(fields.size() - 1);
  return {fields, base};
}

std::optional<size_t> Fields::element_count(const Type& array, const std::byte* elements) {
  constexpr int64_t kLongest = 1 << 24;
  const Type& element = array.element();
  std::optional<int64_t> count;
  if (array.length.from == Length::From::Count) count = integer(array.length.param);
  if (array.length.from == Length::From::Expression)
    count = evaluate(array.length.expression, *this);
  if (array.length.from == Length::From::Terminator && element.size <= sizeof(int64_t)) {
    for (count = 0; load_integer(elements + (*count * element.size), element) != 0;) ++*count;
  }
  if (!count || *count < 0 || *count > kLongest) return std::nullopt;
  return array.length.in_bytes ? *count / element.size : *count;
}

std::optional<int64_t> Fields::integer(int param) {
  if (param >= std::ssize(params_)) return std::nullopt;
  const Type* type = &params_[param].type;
  const std::byte* at = place(params_[param]);
  if (type->kind == Kind::Pointer) {
    type = &type->element();
    at = load_pointer(at);
  }
  const bool is_integer = type->kind == Kind::Int || type->kind == Kind::Bool;
  return is_integer && at != nullptr ? std::optional(load_integer(at, *type)) : std::nullopt;
}

std::vector<int64_t> Fields::integers(int param) {
  if (param >= std::ssize(params_) || params_[param].type.kind != Kind::Array) return {};
  const Type& array = params_[param].type;
  const std::byte* elements = load_pointer(place(params_[param]));
  std::vector<int64_t> result(elements != nullptr ? element_count(array, elements).value_or(0) : 0);
  for (size_t i = 0; i < result.size() && array.element().kind == Kind::Int; ++i)
    result[i] = load_integer(elements + (i * array.element().size), array.element());
  return result;
}

}  // namespace bindsan::watch
