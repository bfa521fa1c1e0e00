#include "harness/generator/call_editor.h"

#include <algorithm>

#include "harness/api/schema_model.h"

namespace bindsan {
namespace {

constexpr int kMaker = index_of(Builtin::Tensor);

}  // namespace

Shape numbers_in(const Value& list) {
  Shape numbers;
  for (const Value& item : list.items) numbers.push_back(item.integer);
  return numbers;
}

Value list_of(const Shape& numbers) {
  Value list = Value::of_list({});
  for (const int64_t number : numbers) list.items.push_back(Value::of_int(number));
  return list;
}

void change_rank(const CallEditor::Tensor& tensor, size_t rank, Random& random) {
  Shape shape = tensor.shape();
  const bool at_front = random.percent(50);
  while (shape.size() > rank) shape.erase(at_front ? shape.begin() : shape.end() - 1);
  while (shape.size() < rank) {
    const int64_t extent =
        shape.empty() || random.percent(30) ? random.between(1, 2) : random.pick(shape);
    shape.insert(at_front ? shape.begin() : shape.end(), extent);
  }
  tensor.set_shape(shape);
}

Shape CallEditor::Tensor::shape() const { return numbers_in(maker_->args[kShape]); }

void CallEditor::Tensor::set_shape(const Shape& shape) const {
  maker_->args[kShape] = list_of(shape);
  for (Value& extent : extents()) extent.integer = std::max<int64_t>(extent.integer, 0);
}

void CallEditor::Tensor::set_elements(std::initializer_list<double> numbers) const {
  elements().clear();
  for (const double number : numbers) elements().push_back(Value::of_float(number));
}

size_t CallEditor::Tensor::element_count(size_t limit) const {
  size_t count = 1;
  for (const Value& extent : extents())
    count = std::min(count * std::min<size_t>(extent.integer, limit), limit);
  return count;
}

CallEditor::CallEditor(const Api& api, Program program)
    : api_(api), next_variable_(variable_count(program)) {
  call_ = std::move(program.calls.back());
  program.calls.pop_back();
  earlier_ = std::move(program.calls);
  List<int64_t> seen;
  walk_arguments(api_, call_, [&](const Type& /*type*/, Value& value) {
    if (maker_of(value) == kNone) return;
    if (std::ranges::count(seen, value.integer) > 0) value = add_tensor(earlier_[maker_of(value)]);
    seen.push_back(value.integer);
  });
}

const std::vector<Code>& CallEditor::codes(TensorParam param) const {
  return api_.code_sets[api_.functions[kMaker].params[param].type.codes].codes;
}

int CallEditor::maker_of(const Value& variable) const {
  for (int i = 0; variable.tag == Value::Tag::Variable && i < std::ssize(earlier_); ++i) {
    const Call& call = earlier_[i];
    if (call.function == kMaker && !call.results.empty() && call.results[0] == variable.variable())
      return i;
  }
  return kNone;
}

List<CallEditor::Spot> CallEditor::spots() {
  List<Spot> all;
  all.reserve(2 * call_.args.size());
  for (int i = 0; i < std::ssize(call_.args); ++i) {
    walk(function().params[i].type, call_.args[i], [&](const Type& type, Value& value) {
      all.push_back({.param = i, .type = &type, .value = &value});
    });
  }
  return all;
}

List<CallEditor::Tensor> CallEditor::tensors() {
  List<Tensor> all;
  for (const Spot& spot : spots()) {
    if (const int maker = maker_of(*spot.value); maker != kNone)
      all.emplace_back(spot.param, earlier_[maker]);
  }
  return all;
}

Value CallEditor::add_tensor(Call maker) {
  maker.results = {next_variable_};
  earlier_.push_back(std::move(maker));
  return Value::of_variable(next_variable_++);
}

Value CallEditor::copy_of(Value value, const CallEditor& owner) {
  if (value.tag == Value::Tag::Variable) {
    const int maker = owner.maker_of(value);
    return maker == kNone ? Value() : add_tensor(owner.earlier_[maker]);
  }
  for (Value& item : value.items) {
    if (item.is_null()) continue;
    item = copy_of(std::move(item), owner);
    if (item.is_null()) return {};
  }
  return value;
}

Theme CallEditor::theme() {
  const List<Tensor> given = tensors();
  Theme theme{.shape = {2, 2}, .dtype = codes(kDtype).front().dtype};
  if (!given.empty()) {
    theme.shape = given.front().shape();
    theme.dtype = codes(kDtype)[given.front()[kDtype]].dtype;
  }
  theme.is_on_cuda = api_.device != Device::Cpu && (given.empty() || given.front()[kDevice] != 0);
  theme.spatial_rank = function().spatial_rank > 0 ? function().spatial_rank
                                                   : std::max<size_t>(theme.shape.size(), 3) - 2;
  return theme;
}

Value CallEditor::ordinary(const Type& type, ValueMaker& values, Random& random) {
  Theme like = theme();
  if (type.kind == Kind::Handle) {
    if (!api_.handles[type.handle].is_tensor) return {};
    if (type.role == Role::Index) like.dtype = find_dtype("int64");
    if (type.role == Role::Mask) like.dtype = find_dtype("bool");
    if (type.role == Role::Vector || random.percent(40))
      like.shape = values.related_shape(like.shape);
    like.is_exact = true;
    const std::vector<Param>& params = api_.functions[kMaker].params;
    return add_tensor(
        {.function = kMaker,
         .args = {values.scalar(params[kDtype].type, like), list_of(like.shape),
                  Value::of_list({Value::of_float(type.role == Role::Index ? 0 : 1)}),
                  Value::of_int(0), values.scalar(params[kDevice].type, like), Value::of_int(0)}});
  }
  if (type.kind != Kind::Array && type.kind != Kind::Struct) return values.scalar(type, like);
  Value list = Value::of_list({});
  if (type.kind == Kind::Struct) {
    for (const Param& member : type.members)
      list.items.push_back(ordinary(member.type, values, random));
  } else if (const std::optional<Shape> whole = values.whole_array(type, like)) {
    list = list_of(*whole);
  } else {
    resize({.type = &type, .value = &list}, values.array_length(type, like), values, random);
  }
  return list;
}

void CallEditor::resize(const Spot& list, size_t length, ValueMaker& values, Random& random) {
  list.value->tag = Value::Tag::List;
  List<Value>& items = list.value->items;
  if (items.size() > length) items.resize(length);
  while (items.size() < length) {
    Value item = items.empty() || random.percent(10) ? Value() : copy_of(items.back(), *this);
    items.push_back(item.is_null() ? ordinary(list.type->element(), values, random)
                                   : std::move(item));
  }
}

Program CallEditor::finish() {
  List<char> is_used(next_variable_);
  const auto note_uses = [&](const Call& call) {
    if (call.function == kMaker) return;
    for (const int variable : variables_of(api_, call)) is_used[variable] = 1;
  };
  call_.results.clear();
  note_uses(call_);
  std::ranges::for_each(earlier_, note_uses);
  std::erase_if(earlier_, [&](const Call& call) {
    return call.function == kMaker && (call.results.empty() || is_used[call.results[0]] == 0);
  });
  const size_t results = function().single_results.size() + (function().listed_results ? 1 : 0);
  for (size_t i = 0; i < results; ++i) call_.results.push_back(next_variable_++);
  earlier_.push_back(std::move(call_));
  Program program{.calls = std::move(earlier_)};
  renumber(api_, program);
  return program;
}

}  // namespace bindsan
