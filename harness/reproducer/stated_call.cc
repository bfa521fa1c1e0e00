#include "harness/reproducer/stated_call.h"

#include "harness/program/file_value.h"

namespace bindsan {

StatedCall::StatedCall(const Api& api, const std::vector<std::string>& files,
                       const std::vector<Param>& params, const List<Value>& values, size_t own_size)
    : CallPlan(std::span(params).first(values.size())),
      api_(api),
      files_(files),
      values_(values),
      own_size_(own_size) {}

StatedCall StatedCall::fields_of(const Type& type, const Value& value) const {
  return {api_, files_, type.members, value.items, struct_size(type, value.items.size())};
}

bool StatedCall::is_possible(const Expression* precondition) {
  return in_order([&](int param) { return is_member_possible(param); }) &&
         (precondition == nullptr || is_open(*precondition) ||
          value_of(*precondition).value_or(0) != 0);
}

bool StatedCall::is_member_possible(int param) {
  const Param& member = params()[param];
  if (member.source == Source::Fixed) return fixed_value(member) || is_open(member.fixed);
  const auto has_block = [&](const Type& type, const Value& value) {
    return block_of(type, value) || (element_size(type) && is_open(type.length.expression));
  };
  if (member.source == Source::Output)
    return member.type.kind != Kind::Array || has_block(member.type, {});
  if (member.source != Source::Program || values_[param].is_null()) return true;

  const Type& held = held_type(member);
  bool is_possible =
      (held.kind != Kind::Array && !is_counted(held)) || has_block(held, values_[param]);
  walk(held, values_[param], [&](const Type& type, const Value& value) {
    if (type.kind == Kind::Struct && !fields_of(type, value).is_possible()) is_possible = false;
  });
  return is_possible;
}

std::nullopt_t StatedCall::open() {
  has_met_open_value_ = true;
  return std::nullopt;
}

bool StatedCall::is_open(const Expression& expression) {
  has_met_open_value_ = false;
  return !value_of(expression) && has_met_open_value_;
}

std::optional<Block> StatedCall::block_of(const Type& type, const Value& value) {
  if (value.tag == Value::Tag::File) return block_for(type, file_bytes(api_, value).size());
  if (type.kind == Kind::FileContent) return block_for(type, files_.at(value.integer).size());
  return block_for(type, type.kind == Kind::String ? value.text.size() : value.items.size());
}

int64_t StatedCall::number_of(const Type& type, const Value& value) const {
  return type.kind == Kind::Code ? api_.code_sets[type.codes].codes[value.integer].value
                                 : value.integer;
}

int64_t StatedCall::told_to(int param) {
  int64_t told = 0;
  for (size_t i = 0; i < values_.size(); ++i) {
    const Type* array = counted_array(params()[i]);
    if (array != nullptr && array->length.param == param && !values_[i].is_null())
      told = block_of(*array, values_[i]).value_or(Block()).told;
  }
  return told;
}

std::optional<int64_t> StatedCall::number_in(int param) {
  const Param& member = params()[param];
  if (member.source == Source::Fixed) return fixed_value(member);
  if (member.source == Source::Size) return own_size_;
  if (member.source == Source::Count) return told_to(param);
  if (member.source != Source::Program) return open();
  if (values_[param].is_null()) return std::nullopt;
  const Type& type = held_type(member);
  const bool needs_getter =
      type.kind == Kind::Code &&
      api_.code_sets[type.codes].codes[values_[param].integer].getter != kNone;
  if (needs_getter) return open();
  return number_of(type, values_[param]);
}

const Dtype* StatedCall::dtype_in(int param) {
  if (values_[param].is_null()) return nullptr;
  return api_.code_sets[held_type(params()[param]).codes].codes[values_[param].integer].dtype;
}

std::optional<size_t> StatedCall::count_in(int param) {
  const Param& member = params()[param];
  if (member.source != Source::Program) return open();
  if (values_[param].is_null()) return 0;
  const std::optional<Block> block = block_of(held_type(member), values_[param]);
  return block ? std::optional(block->count) : std::nullopt;
}

int64_t StatedCall::element_in(int param, size_t index) {
  const List<Value>& items = values_[param].items;
  return number_of(held_type(params()[param]).element(), items[index % items.size()]);
}

}  // namespace bindsan
