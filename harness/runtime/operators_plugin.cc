// Lists the operators of libtorch's dispatcher, and calls them as `torch.ops` does. Its parts are
// headers, since each file that includes libtorch takes long to compile, and a user may wait for
// it.

// Otherwise the dispatcher's inline code reads a member that a released libtorch does not have.
#ifndef NDEBUG
#define NDEBUG
#endif

#include "harness/runtime/operators_plugin.h"

#include <cmath>
#include <span>

#include "harness/runtime/operators/listing.h"
#include "harness/runtime/operators/promises.h"

namespace bindsan::operators {
namespace {

using c10::IValue;
using Tag = BindsanValue::Tag;

// More than a program can have, so that it never grows and looks like a leak.
std::array<IValue, 2048>& variables = *new std::array<IValue, 2048>;
size_t variables_used = 0;
std::array<char, 512> outcome_text;
std::map<std::string, std::string> earlier_states;

void define(int variable, IValue value) {
  if (variable < 0 || (value.isTensor() && !value.toTensor().defined())) return;
  variables.at(variable) = std::move(value);
  variables_used = std::max<size_t>(variables_used, variable + 1);
}

const char* keep_text(std::string_view text) {
  outcome_text[text.copy(outcome_text.data(), outcome_text.size() - 1)] = '\0';
  return outcome_text.data();
}

template <typename Work>
BindsanOutcome attempt(const Work& work) {
  BindsanOutcome outcome{.text = ""};
  try {
    work(outcome);
    return outcome;
  } catch (const c10::Error& error) {
    return {.has_failed = true, .text = keep_text(error.what_without_backtrace())};
  } catch (const std::exception& error) {
    return {.has_failed = true, .text = keep_text(error.what())};
  } catch (...) {
    return {.has_failed = true, .text = "an exception of an unknown type"};
  }
}

IValue scalar_of(ScalarKind kind, double number) {
  if (kind == ScalarKind::Bool) return number != 0;
  if (kind == ScalarKind::Complex) return c10::complex<double>(number);
  const bool is_whole = number == std::trunc(number) && std::abs(number) < 0x1p63;
  return kind == ScalarKind::Number && is_whole ? IValue(static_cast<int64_t>(number)) : number;
}

// `type` is the one that kernels see, in which a dtype or a SymInt is an integer.
IValue convert(const c10::Type& type, const BindsanValue& value) {
  using enum c10::TypeKind;
  if (value.tag == Tag::Null) return {};
  const std::span items(value.items, value.tag == Tag::List ? value.size : 0);
  const auto inner = type.containedTypes();
  switch (type.kind()) {
    case OptionalType:
      return convert(*type.expectRef<c10::OptionalType>().getElementType(), value);
    case ListType: {
      c10::impl::GenericList list(inner.front());
      list.reserve(items.size());
      for (const BindsanValue& item : items) list.push_back(convert(*inner.front(), item));
      return list;
    }
    case TupleType: {
      Stack members;
      for (size_t i = 0; i < items.size(); ++i) members.push_back(convert(*inner[i], items[i]));
      return c10::ivalue::Tuple::create(std::move(members));
    }
    case DictType: {
      const c10::impl::GenericDict dict(inner[0], inner[1]);
      for (const BindsanValue& item : items)
        dict.insert_or_assign(convert(*inner[0], item.items[0]), convert(*inner[1], item.items[1]));
      return dict;
    }
    case NumberType:
      return scalar_of(static_cast<ScalarKind>(items[0].integer), items[1].real);
    case ComplexType:
      return c10::complex<double>(value.real);
    case BoolType:
    case SymBoolType:
      return value.integer != 0;
    case StringType:
      return std::string(value.text, value.size);
    case StorageType:
      return variables[value.integer].toTensor().storage();
    case GeneratorType:
      return at::detail::createCPUGenerator(value.integer);
    case DeviceObjType:
      return c10::Device(static_cast<c10::DeviceType>(value.integer));
    case StreamObjType:
      return c10::Stream(c10::Stream::DEFAULT, static_cast<c10::DeviceType>(value.integer));
    default:
      if (value.tag == Tag::Variable) return variables[value.integer];
      return value.tag == Tag::Float ? IValue(value.real) : IValue(value.integer);
  }
}

Stack arguments_for(const c10::FunctionSchema& schema, const BindsanValue* values) {
  Stack stack;
  stack.reserve(std::max(schema.arguments().size(), schema.returns().size()));
  for (const c10::Argument& argument : schema.arguments()) {
    const BindsanValue& value = *values++;
    const bool is_left_out =
        value.tag == Tag::Null && argument.type()->kind() != c10::TypeKind::OptionalType;
    stack.push_back(is_left_out ? argument.default_value().value()
                                : convert(*argument.type(), value));
  }
  return stack;
}

// Returns how many results are listed.
size_t define_results(const BindsanCall& call, const c10::FunctionSchema& schema,
                      const Stack& results) {
  size_t named = 0;
  const auto name = [&](const IValue& value) {
    if (named < call.result_count) define(call.results[named++], value);
  };
  for (size_t i = 0; i < results.size(); ++i) {
    const c10::TypeKind kind = schema.returns()[i].type()->kind();
    if (kind == c10::TypeKind::TensorType || kind == c10::TypeKind::ClassType) name(results[i]);
  }
  const auto list = std::ranges::find_if(results, &IValue::isTensorList);
  if (list == results.end()) return 0;
  for (const IValue& item : list->toListRef()) name(item);
  return list->toListRef().size();
}

const char* describe(const Stack& results) {
  std::ostringstream text;
  for (const IValue& result : results) {
    if (result.isScalar() || result.isString() || result.isIntList() || result.isDoubleList())
      text << result << ' ';
  }
  return keep_text(text.str());
}

BindsanOutcome call_operator(const BindsanCall* call) {
  return attempt([&](BindsanOutcome& outcome) {
    const auto& operation = *static_cast<const c10::OperatorHandle*>(call->operation);
    Stack stack = arguments_for(operation.schema(), call->arguments);
    const Promises promises(*call, operation, stack);
    operation.callBoxed(stack);
    promises.check(stack, outcome);
    outcome.listed_results = define_results(*call, operation.schema(), stack);
    if (call->describes) outcome.text = describe(stack);
  });
}

const void* find_operator(const char* name) {
  const std::string_view whole = name;
  const size_t dot = std::min(whole.find('.'), whole.size());
  const auto operation = c10::Dispatcher::singleton().findSchema(
      {std::string(whole.substr(0, dot)),
       std::string(whole.substr(std::min(dot + 1, whole.size())))});
  return operation ? new c10::OperatorHandle(*operation) : nullptr;
}

BindsanOutcome make_tensor(const BindsanTensor* tensor, int variable) {
  return attempt([&](BindsanOutcome& /*outcome*/) { define(variable, new_tensor(*tensor)); });
}

BindsanOutcome read_tensor(int variable) {
  return attempt([&](BindsanOutcome& /*outcome*/) {
    const Tensor& tensor = variables[variable].toTensor();
    tensor.layout() == at::kStrided ? tensor.clone() : tensor.to_dense();
  });
}

// The gradient of a sum has strides of zero, which a careless kernel does not expect.
BindsanOutcome differentiate(int variable) {
  return attempt(
      [&](BindsanOutcome& /*outcome*/) { variables[variable].toTensor().sum().backward(); });
}

void release_all() {
  while (variables_used > 0) variables[--variables_used] = IValue();
}

}  // namespace
}  // namespace bindsan::operators

const BindsanOperators* bindsan_operators() {
  using namespace bindsan::operators;
  static constexpr BindsanOperators kOperators = {
      .find = find_operator,
      .is_defined =
          [](int variable) {
            return std::cmp_less(variable, variables_used) && !variables[variable].isNone();
          },
      .make_tensor = make_tensor,
      .call = call_operator,
      .read = read_tensor,
      .differentiate = differentiate,
      .release_all = release_all};
  return &kOperators;
}

const char* bindsan_note_operators() {
  using namespace bindsan::operators;
  for (const auto& [name, entry] : registered_operators()) earlier_states[name] = entry.first;
  return "";
}

const char* bindsan_list_operators() {
  using namespace bindsan::operators;
  static std::string text;
  std::ostringstream out;
  list_codes(out);
  for (const auto& [name, entry] : registered_operators()) {
    if (entry.first != earlier_states[name]) list_operator(out, name, entry.first, entry.second);
  }
  return (text = out.str()).c_str();
}
