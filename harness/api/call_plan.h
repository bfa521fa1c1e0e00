// What a profile's conventions mean for one call: in which order its arguments are worked out, how
// long each array is, and what the binding is told. The executor, the reproducer and `watch` each
// say where the values are, and leave all such decisions to this. The fields of a struct are
// planned as the parameters of a call are.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "harness/api/model.h"

namespace bindsan {

// The size of a struct that has only its first `fields` fields.
size_t struct_size(const Type& type, size_t fields);
// The fields of the version of a struct that has that size.
std::span<const Param> fields_within(const Type& type, uint64_t size);

// What a parameter holds, itself or behind a pointer to one value.
inline const Type& held_type(const Param& param) {
  return param.type.kind == Kind::Pointer ? param.type.element() : param.type;
}

// Whether another parameter is told how long this array, string or file content is.
inline bool is_counted(const Type& type) {
  return type.length.from == Length::From::Count && type.length.param != kNone;
}

// The memory that a host makes for an array, a string or the content of a file.
struct Block {
  size_t count = 0;  // Of elements, without a terminator.
  size_t element_size = 1;
  bool is_terminated = false;
  int64_t told = 0;  // What its count parameter gets, if it has one.

  size_t slots() const { return count + (is_terminated ? 1 : 0); }
  size_t bytes() const { return slots() * element_size; }
};

class CallPlan : public ExpressionInputs {
 public:
  explicit CallPlan(std::span<const Param> params) : params_(params) {}

  std::span<const Param> params() const { return params_; }

  // Calls visit(index) for each parameter, after those that it depends on. False as soon as that
  // is, or if some depend on one another.
  template <typename Visit>
  bool in_order(const Visit& visit) const;

  // Each of these gives nothing if a value is not known, or if no correct host could pass it.
  std::optional<int64_t> value_of(const Expression& expression);
  // Cut to the width of its type.
  std::optional<int64_t> fixed_value(const Param& param);
  std::optional<size_t> element_size(const Type& array);
  // As its count or its expression states. A length in bytes must be that of whole elements.
  std::optional<size_t> element_count(const Type& array);
  // `given` is the number of elements that the program has, which repeat if others fix the length.
  std::optional<Block> block_for(const Type& type, size_t given);

  // How the elements of an untyped buffer are stored. Null for any other array.
  const Dtype* dtype_of(const Type& array);

  std::optional<int64_t> integer(int param) final;
  std::vector<int64_t> integers(int param) final;
  std::optional<int64_t> item_size(int param) final;

 protected:
  // Each is asked only of a parameter whose held_type() is of that sort.
  virtual std::optional<int64_t> number_in(int param) = 0;
  virtual const Dtype* dtype_in(int param) = 0;
  virtual std::optional<int64_t> age_of_handle_in(int param) = 0;
  virtual std::optional<size_t> count_in(int param) = 0;  // Zero for a null array.
  virtual int64_t element_in(int param, size_t index) = 0;

 private:
  using Set = uint64_t;  // Of parameters, a bit for each.
  static_assert(kMostParams <= 8 * sizeof(Set));

  struct Stages {
    Set plain = 0;     // Numbers, handles and the host's own callbacks.
    Set lent = 0;      // Memory, which may be kept for as long as one of those lives.
    Set computed = 0;  // What has an expression.
  };

  Stages stages() const;
  // The first of `waiting` that refers to none of them, or kNone.
  int next_computed(Set waiting) const;
  // Null for a field that this version of the struct lacks.
  const Type* type_in(int param) const;
  const Dtype* dtype_named_by(int param);

  std::span<const Param> params_;
  bool has_met_unknown_array_ = false;
};

template <typename Visit>
bool CallPlan::in_order(const Visit& visit) const {
  const Stages all = stages();
  for (Set rest : {all.plain, all.lent}) {
    for (; rest != 0; rest &= rest - 1) {
      if (!visit(std::countr_zero(rest))) return false;
    }
  }
  for (Set rest = all.computed; rest != 0;) {
    const int next = next_computed(rest);
    if (next == kNone || !visit(next)) return false;
    rest &= ~(Set{1} << next);
  }
  return true;
}

}  // namespace bindsan
