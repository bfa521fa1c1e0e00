#include "harness/reproducer/argument_text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "harness/reproducer/callback_text.h"

namespace bindsan {
namespace {

using Op = Expression::Op;

std::string integer_text(int64_t number) {
  return number == INT64_MIN ? "INT64_MIN" : std::to_string(number);
}

std::string real_text(double number, size_t size) {
  if (size == sizeof(float)) number = static_cast<float>(number);
  if (std::isnan(number)) return "NAN";
  if (std::isinf(number)) return number < 0 ? "-INFINITY" : "INFINITY";
  const std::string text =
      size == sizeof(float) ? fmt::to_string(static_cast<float>(number)) : fmt::to_string(number);
  return text + (text.find_first_of(".e") == std::string::npos ? ".0" : "") +
         (size == sizeof(float) ? "f" : "");
}

// The C type that stores one component of a dtype, and the components of a number.
std::string component_type(const Dtype& dtype) {
  if (dtype.encoding == Dtype::Encoding::Float && dtype.component_size > 2)
    return dtype.component_size == 4 ? "float" : "double";
  return fmt::format("uint{}_t", 8 * dtype.component_size);
}

std::string components(const Dtype& dtype, double number) {
  std::array<uint64_t, 2> bits{};
  dtype.encode(number, bits.data());
  const std::string first = component_type(dtype).starts_with("uint")
                                ? fmt::format("{}u", bits[0])
                                : real_text(number, dtype.component_size);
  return first + (dtype.components == 2 ? ", 0" : "");
}

}  // namespace

ArgumentText::ArgumentText(ReproducerSource& source, const std::vector<std::string>& variables,
                           const std::vector<Param>& params, const List<Value>& values, bool misuse)
    : source_(source),
      variables_(variables),
      params_(params),
      values_(values),
      misuse_(misuse),
      locals_(params.size()),
      on_delete_(params.size()) {}

std::vector<std::string> ArgumentText::write() {
  std::vector<std::string> texts(values_.size());
  // A deleter must know what it ends.
  for (const bool is_deleter_turn : {false, true}) {
    for (size_t i = 0; i < texts.size(); ++i) {
      if ((params_[i].type.callback == CallbackKind::Deleter) == is_deleter_turn)
        texts[i] = parameter(i);
    }
  }
  return texts;
}

std::string ArgumentText::parameter(size_t index) {
  const Param& param = params_[index];
  switch (param.source) {
    case Source::Count:
      return integer_text(integer(static_cast<int>(index)).value_or(0));
    case Source::Fixed:
      return param.type.kind == Kind::Address ? "nullptr" : expression(param.fixed);
    case Source::Size:
      return "";
    case Source::Error:
      locals_[index] = source_.name_for(param.name);
      source_.line("{} {}{{}};", writable(param.type), locals_[index]);
      return "&" + locals_[index];
    case Source::Output:
      return output(index);
    default:
      return value(index, param.type, values_[index]);
  }
}

std::string ArgumentText::value(size_t index, const Type& type, const Value& value) {
  if (type.kind == Kind::Callback &&
      (!value.is_null() || params_[index].source == Source::Harness)) {
    const std::string captured =
        value.items.empty() ? "" : variables_[value.items.front().variable()];
    const CallbackText callback =
        write_callback(source_, params_[index], captured, on_delete_[index]);
    locals_[index] = callback.results;
    if (!callback.expiry.empty()) {
      (type.lifetime.until == Lifetime::Until::Deleter ? on_delete_[type.lifetime.param]
                                                       : after_call_)
          .push_back(callback.expiry);
    }
    return callback.name;
  }
  if (value.is_null()) return type.kind == Kind::Handle && misuse_ ? "{}" : "nullptr";
  switch (type.kind) {
    case Kind::Bool:
      return value.integer != 0 ? "true" : "false";
    case Kind::Float:
      return real_text(value.real, type.size);
    case Kind::Code: {
      const Code& code = source_.api.code_sets[type.codes].codes[value.integer];
      if (code.getter != kNone) return source_.callee(code.getter) + "()";
      if (code.is_enumerator) return code.name;
      return fmt::format("{} /* {} */",
                         type.is_enum ? fmt::format("({}){}", writable(type), code.value)
                                      : integer_text(code.value),
                         code.name);
    }
    case Kind::Handle:
      return (misuse_ || is_disguised(source_.api, type) ? "(" + writable(type) + ")" : "") +
             variables_[value.variable()];
    case Kind::String:
      return text(index, type, value.text, type.length.param == kNone);
    case Kind::File:
    case Kind::FileContent:
      return file(index, type, value);
    case Kind::Pointer:
      return pointer(index, type, value);
    case Kind::Array:
      return array(index, type, value);
    case Kind::Struct:
      return record(index, type, value);
    default:
      return (type.is_enum ? "(" + writable(type) + ")" : "") + integer_text(value.integer);
  }
}

std::string ArgumentText::lent(size_t index, const Type& type, const std::string& element,
                               const std::string& items, const std::string& count) {
  using enum Lifetime::Until;
  source_.use(Helper::Lend);
  const std::string name = source_.name_for(params_[index].name);
  const bool is_taken_back = source_.guards_arguments() && params_[index].source == Source::Program;
  const bool is_for_deleter = is_taken_back && type.lifetime.until == Deleter;
  if (is_for_deleter) source_.line("static {}* {};", element, name);
  source_.line("{}{} = lend<{}>({{{}}}, {});", is_for_deleter ? "" : "auto* ", name, element, items,
               count);
  if (is_taken_back && type.lifetime.until != ProgramEnd && type.lifetime.until != HandleReleased) {
    source_.use(Helper::Revoke);
    (is_for_deleter ? on_delete_[type.lifetime.param] : after_call_)
        .push_back("take_back(" + name + ");");
  }
  return name;
}

std::string ArgumentText::text(size_t index, const Type& type, std::string_view bytes,
                               bool is_terminated) {
  if (!source_.guards_arguments()) {
    return type.c_type.starts_with("const") ? c_string(bytes)
                                            : "const_cast<char*>(" + c_string(bytes) + ")";
  }
  const size_t size = bytes.size() + (is_terminated ? 1 : 0);
  std::string name = lent(index, type, "char", "", std::to_string(size));
  source_.line("std::memcpy({}, {}, {});", name, c_string(bytes), size);
  return name;
}

std::string ArgumentText::file(size_t index, const Type& type, const Value& value) {
  const std::string& kind = source_.api.files.codes[value.integer].name;
  const std::string& content = source_.setting.files.at(value.integer);
  const std::string bytes = fmt::format("{{{}, {}}}", c_string(content), content.size());
  if (type.kind == Kind::FileContent) {
    const std::string name = source_.name_for(params_[index].name);
    source_.line("std::string {}{};", name, bytes);
    return fmt::format("({}){}.data()", writable(type), name);
  }
  source_.use(Helper::SampleFile);
  // Calls that name the same file share it.
  const std::string name = kind + "_file";
  if (source_.name_for(name) == name) {
    source_.line("File {}(\"{}\"{});", name, kind,
                 value.integer == kMissingFile ? "" : ", " + bytes);
  }
  return name + ".path.data()";
}

std::string ArgumentText::record(size_t index, const Type& type, const Value& value) {
  ArgumentText fields(source_, variables_, type.members, value.items, misuse_);
  const std::vector<std::string> texts = fields.write();
  std::ranges::copy(fields.after_call(), std::back_inserter(after_call_));
  std::string name = source_.name_for(params_[index].name);
  source_.line("{} {}{{}};", writable(type), name);
  for (size_t i = 0; i < texts.size(); ++i) {
    const bool is_size = type.members[i].source == Source::Size;
    source_.line("{}.{} = {};", name, type.members[i].name,
                 is_size ? std::to_string(struct_size(type, texts.size())) : texts[i]);
  }
  return name;
}

std::string ArgumentText::pointer(size_t index, const Type& type, const Value& value) {
  const Type& pointee = type.element();
  std::string name = this->value(index, pointee, value);
  if (pointee.kind != Kind::Struct) {
    const std::string initial = std::exchange(name, source_.name_for(params_[index].name));
    source_.line("{} {} = {};", writable(pointee), name, initial);
  } else if (source_.guards_arguments()) {
    const size_t size = struct_size(pointee, value.items.size());
    const std::string copy = lent(index, type, "char", "", std::to_string(size));
    source_.line("std::memcpy({}, &{}, {});", copy, name, size);
    return fmt::format("({}){}", writable(type), copy);
  }
  locals_[index] = name;
  return type.c_type.ends_with('&') ? name : "&" + name;
}

std::string ArgumentText::array(size_t index, const Type& type, const Value& value) {
  const Dtype* dtype = type.dtype_param == kNone
                           ? nullptr
                           : source_.api.code_sets[params_[type.dtype_param].type.codes]
                                 .codes[values_[type.dtype_param].integer]
                                 .dtype;
  std::vector<std::string> items;
  items.reserve(value.items.size());
  for (const Value& item : value.items) {
    items.push_back(dtype != nullptr ? components(*dtype, item.real)
                                     : this->value(index, type.element(), item));
  }
  if (type.length.from == Length::From::Terminator) items.emplace_back("{}");
  const std::string element = dtype != nullptr ? component_type(*dtype) : writable(type.element());
  const std::string list = fmt::to_string(fmt::join(items, ", "));

  const bool is_computed = type.length.from == Length::From::Expression && !type.length.constant();
  if (is_computed || items.empty() || source_.guards_arguments() ||
      type.lifetime.until != Lifetime::Until::Return) {
    const std::string count = is_computed ? count_of(type) : std::to_string(items.size());
    return lent(index, type, element, list,
                count + (dtype != nullptr && dtype->components == 2 ? " * 2" : ""));
  }
  std::string name = source_.name_for(params_[index].name);
  source_.line("{} {}[] = {{{}}};", element, name, list);
  return name;
}

std::string ArgumentText::output(size_t index) {
  const Type& type = params_[index].type;
  if (type.kind == Kind::Array)
    return locals_[index] = lent(index, type, writable(type.element()), "", count_of(type));
  const std::string name = locals_[index] = source_.name_for(params_[index].name);
  source_.line("{} {}{{}};", writable(type.element()), name);
  if (source_.is_kind(kinds::kUnwrittenOutput) && !type.nullable)
    source_.line("std::memset(&{0}, 0xa5, sizeof {0});", name);
  return type.c_type.ends_with('&') ? name : "&" + name;
}

std::string ArgumentText::count_of(const Type& array) {
  Expression count = array.length.expression;
  const int64_t size =
      array.dtype_param == kNone ? array.element().size : item_size(array.dtype_param).value_or(1);
  if (!array.length.in_bytes || size == 1) return expression(count);
  const std::optional<int64_t> bytes = evaluate(count, *this);
  return bytes ? std::to_string(*bytes / size) : fmt::format("{} / {}", expression(count), size);
}

std::string ArgumentText::expression(const Expression& expression) {
  if (const std::optional<int64_t> known = evaluate(expression, *this)) return integer_text(*known);
  if (expression.op == Op::Param) return locals_[expression.value];
  if (expression.op == Op::Query) {
    return source_.call_on(static_cast<int>(expression.value),
                           variables_[values_[expression.operands[0].value].variable()]);
  }
  if (expression.op < Op::Multiply || expression.op > Op::Subtract) return "0";
  const char sign =
      std::string_view("*+-")[static_cast<int>(expression.op) - static_cast<int>(Op::Multiply)];
  return fmt::format("({} {} {})", this->expression(expression.operands[0]), sign,
                     this->expression(expression.operands[1]));
}

std::optional<int64_t> ArgumentText::integer(int param) {
  const Param& wanted = params_[param];
  if (wanted.source == Source::Fixed) return evaluate(wanted.fixed, *this);
  if (wanted.source == Source::Program && values_[param].tag == Value::Tag::Int) {
    const bool is_code = wanted.type.kind == Kind::Code;
    return is_code ? source_.api.code_sets[wanted.type.codes].codes[values_[param].integer].value
                   : values_[param].integer;
  }
  if (wanted.source != Source::Count) return std::nullopt;
  for (size_t i = 0; i < values_.size(); ++i) {
    const Type* array = counted_array(params_[i]);
    if (array == nullptr || array->length.param != param || values_[i].is_null()) continue;
    if (array->kind == Kind::String) return std::ssize(values_[i].text);
    if (array->kind == Kind::FileContent)
      return std::ssize(source_.setting.files.at(values_[i].integer));
    return std::ssize(values_[i].items) * (array->length.in_bytes ? array->element().size : 1);
  }
  return 0;
}

std::vector<int64_t> ArgumentText::integers(int param) {
  const List<Value>& items = values_[param].items;
  const Length& length = params_[param].type.length;
  const bool repeats = length.from == Length::From::Expression && !items.empty();
  std::vector<int64_t> numbers(repeats ? evaluate(length.expression, *this).value_or(0)
                                       : items.size());
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = items[i % items.size()].integer;
  return numbers;
}

std::optional<int64_t> ArgumentText::item_size(int param) {
  const Type& type = params_[param].type;
  const Dtype* dtype = type.kind == Kind::Code
                           ? source_.api.code_sets[type.codes].codes[values_[param].integer].dtype
                           : nullptr;
  return dtype != nullptr ? std::optional<int64_t>(dtype->size()) : std::nullopt;
}

}  // namespace bindsan
