#include "harness/api/call_plan.h"

#include <algorithm>
#include <utility>

#include "harness/api/raw_values.h"

namespace bindsan {
namespace {

// A longer one is garbage, or a broadcast view whose elements are not all stored.
constexpr size_t kLongestArray = size_t{1} << 24;

bool is_integer(const Type& type) {
  return type.kind == Kind::Int || type.kind == Kind::Bool || type.kind == Kind::Code;
}

bool is_computed(const Type& type) {
  return type.kind == Kind::Array && type.length.from == Length::From::Expression;
}

// What must be worked out before the call, or null.
const Expression* expression_of(const Param& param) {
  if (param.source == Source::Fixed) return &param.fixed;
  const Type& type = param.source == Source::Program ? held_type(param) : param.type;
  return is_computed(type) ? &type.length.expression : nullptr;
}

uint64_t params_in(const Expression& expression) {
  uint64_t params = expression.op == Expression::Op::Param ? uint64_t{1} << expression.value : 0;
  for (const Expression& operand : expression.operands) params |= params_in(operand);
  return params;
}

int64_t as_stored(int64_t number, const Type& type) { return load_integer(&number, type); }

}  // namespace

size_t struct_size(const Type& type, size_t fields) {
  return fields < type.members.size() ? type.members[fields].offset : type.size;
}

std::span<const Param> fields_within(const Type& type, uint64_t size) {
  const auto is_beyond = [&](const Param& field) { return field.offset + field.type.size > size; };
  return {type.members.begin(), std::ranges::find_if(type.members, is_beyond)};
}

CallPlan::Stages CallPlan::stages() const {
  Stages all;
  for (size_t i = 0; i < params_.size(); ++i) {
    const Param& param = params_[i];
    if (expression_of(param) != nullptr) {
      all.computed |= Set{1} << i;
    } else if (param.source == Source::Harness || param.type.kind <= Kind::Handle) {
      all.plain |= Set{1} << i;
    } else {
      all.lent |= Set{1} << i;
    }
  }
  return all;
}

int CallPlan::next_computed(Set waiting) const {
  for (Set rest = waiting; rest != 0; rest &= rest - 1) {
    const int index = std::countr_zero(rest);
    if ((params_in(*expression_of(params_[index])) & waiting) == 0) return index;
  }
  return kNone;
}

std::optional<int64_t> CallPlan::value_of(const Expression& expression) {
  // An expression takes any array that it is given for a known one.
  const bool outer = std::exchange(has_met_unknown_array_, false);
  const std::optional<int64_t> value = evaluate(expression, *this);
  return std::exchange(has_met_unknown_array_, outer) ? std::nullopt : value;
}

std::optional<int64_t> CallPlan::fixed_value(const Param& param) {
  const std::optional<int64_t> value = value_of(param.fixed);
  return value ? std::optional(as_stored(*value, param.type)) : std::nullopt;
}

std::optional<size_t> CallPlan::element_size(const Type& array) {
  if (array.kind != Kind::Array) return 1;
  if (array.dtype_param == kNone) return array.element().size;
  const Dtype* dtype = dtype_of(array);
  return dtype != nullptr ? std::optional(dtype->size()) : std::nullopt;
}

std::optional<size_t> CallPlan::element_count(const Type& array) {
  std::optional<int64_t> length;
  if (is_counted(array)) length = integer(array.length.param);
  if (array.length.from == Length::From::Expression) length = value_of(array.length.expression);
  const std::optional<size_t> size = element_size(array);
  if (!length || *length < 0 || size.value_or(0) == 0) return std::nullopt;
  size_t count = *length;
  if (array.length.in_bytes) {
    if (count % *size != 0) return std::nullopt;
    count /= *size;
  } else if (const Dtype* dtype = dtype_of(array)) {
    if (dtype->packing == 0) return std::nullopt;
    count = (count + dtype->packing - 1) / dtype->packing;
  }
  return count <= kLongestArray ? std::optional(count) : std::nullopt;
}

std::optional<Block> CallPlan::block_for(const Type& type, size_t given) {
  const std::optional<size_t> size = element_size(type);
  const std::optional<size_t> count = is_computed(type) ? element_count(type) : given;
  if (!size || !count) return std::nullopt;
  Block block{.count = *count, .element_size = *size};
  if (!is_counted(type)) {
    block.is_terminated = type.kind == Kind::Array ? type.length.from == Length::From::Terminator
                                                   : type.kind != Kind::FileContent;
    return block;
  }
  block.told = static_cast<int64_t>(type.length.in_bytes ? block.bytes() : block.count);
  const Type* teller = type_in(type.length.param);
  if (teller != nullptr && as_stored(block.told, *teller) != block.told) return std::nullopt;
  return block;
}

const Type* CallPlan::type_in(int param) const {
  return param >= 0 && param < std::ssize(params_) ? &held_type(params_[param]) : nullptr;
}

const Dtype* CallPlan::dtype_named_by(int param) {
  const Type* type = type_in(param);
  return type != nullptr && type->kind == Kind::Code ? dtype_in(param) : nullptr;
}

const Dtype* CallPlan::dtype_of(const Type& array) { return dtype_named_by(array.dtype_param); }

std::optional<int64_t> CallPlan::integer(int param) {
  const Type* type = type_in(param);
  if (type == nullptr) return std::nullopt;
  if (type->kind == Kind::Handle) return age_of_handle_in(param);
  return is_integer(*type) ? number_in(param) : std::nullopt;
}

std::vector<int64_t> CallPlan::integers(int param) {
  const Type* array = type_in(param);
  if (array == nullptr || array->kind != Kind::Array) return {};
  const std::optional<size_t> count = count_in(param);
  has_met_unknown_array_ = has_met_unknown_array_ || !count;
  std::vector<int64_t> numbers(count.value_or(0));
  if (!is_integer(array->element())) return numbers;
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = element_in(param, i);
  // The binding sees no further than the first zero.
  if (array->length.from == Length::From::Terminator)
    numbers.erase(std::ranges::find(numbers, 0), numbers.end());
  return numbers;
}

std::optional<int64_t> CallPlan::item_size(int param) {
  const Dtype* dtype = dtype_named_by(param);
  return dtype != nullptr && dtype->packing > 0 ? std::optional<int64_t>(dtype->size())
                                                : std::nullopt;
}

}  // namespace bindsan
