#include "harness/reproducer/argument_text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <utility>

#include "harness/program/file_value.h"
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
                           StatedCall plan, bool misuse)
    : source_(source),
      variables_(variables),
      plan_(std::move(plan)),
      misuse_(misuse),
      locals_(params_.size()),
      on_delete_(params_.size()) {}

std::vector<std::string> ArgumentText::write() {
  std::vector<std::string> texts(params_.size());
  // The text of a deleter must know what it ends.
  for (const bool is_deleter_turn : {false, true}) {
    plan_.in_order([&](int i) {
      if ((params_[i].type.callback == CallbackKind::Deleter) == is_deleter_turn) {
        texts[i] = (params_[i].type.is_whole_array ? "(" + params_[i].type.c_type + ")" : "") +
                   parameter(i);
      }
      return true;
    });
  }
  return texts;
}

std::string ArgumentText::parameter(size_t index) {
  const Param& param = params_[index];
  switch (param.source) {
    case Source::Count:
    case Source::Size:
      return integer_text(plan_.integer(static_cast<int>(index)).value_or(0));
    case Source::Fixed:
      if (param.type.kind == Kind::Address) return "nullptr";
      return expression({.op = Op::Param, .value = static_cast<int64_t>(index)});
    case Source::Error:
      locals_[index] = source_.name_for(param.name);
      source_.line("{} {}{{}};", writable(param.type), locals_[index]);
      return "&" + locals_[index];
    case Source::Status:
      locals_[index] = source_.name_for(param.name);
      source_.line("auto* {} = {}();", locals_[index], source_.callee(source_.api.errors.make));
      return locals_[index];
    case Source::Output:
      return output(index);
    default:
      return value(index, param.type, plan_.value(index));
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
  if (value.tag == Value::Tag::File && type.kind != Kind::Pointer)
    return given_file(index, type, value);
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
      return text(index, type, value);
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

std::string ArgumentText::text(size_t index, const Type& type, const Value& value) {
  const std::string& bytes = value.text;
  if (!source_.guards_arguments()) {
    return type.c_type.starts_with("const") ? c_string(bytes)
                                            : "const_cast<char*>(" + c_string(bytes) + ")";
  }
  const size_t size = plan_.block_of(type, value).value_or(Block()).bytes();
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

std::string ArgumentText::bytes_variable(const Value& file) {
  std::string name = source_.name_for("bytes");
  const GivenFile* original = original_of(source_.api, file);
  if (original == nullptr) {
    const std::string bytes = file_bytes(source_.api, file);
    source_.line("const std::string {}({}, {});", name, c_string(bytes), bytes.size());
    return name;
  }
  source_.use(Helper::StoredFile);
  source_.line("std::string {} = stored_file({});", name, c_string(original->stored_name));
  for (const FileEdit& edit : edits_of(file) | std::views::reverse) {
    source_.line("{}.replace({}, {}, {}, {});", name, edit.offset, edit.removed,
                 c_string(edit.inserted), edit.inserted.size());
  }
  return name;
}

std::string ArgumentText::given_file(size_t index, const Type& type, const Value& file) {
  const std::string bytes = bytes_variable(file);
  if (type.kind == Kind::File) {
    source_.use(Helper::SampleFile);
    const std::string name = source_.name_for("file");
    source_.line("File {}({}, {});", name,
                 c_string(name + "-" + std::string(file_name(source_.api, file))), bytes);
    return name + ".path.data()";
  }
  const size_t size = plan_.block_of(type, file).value_or(Block()).bytes();
  const std::string copy = lent(index, type, "char", "", std::to_string(size));
  source_.line("{}.copy({}, {});", bytes, copy, size);
  return fmt::format("({}){}", writable(type), copy);
}

std::string ArgumentText::record(size_t index, const Type& type, const Value& value) {
  ArgumentText fields(source_, variables_, plan_.fields_of(type, value), misuse_);
  const std::vector<std::string> texts = fields.write();
  std::ranges::copy(fields.after_call(), std::back_inserter(after_call_));
  std::string name = source_.name_for(params_[index].name);
  source_.line("{} {}{{}};", writable(type), name);
  for (size_t i = 0; i < texts.size(); ++i)
    source_.line("{}.{} = {};", name, type.members[i].name, texts[i]);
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

std::string ArgumentText::element_type(const Type& array) {
  const Dtype* dtype = plan_.dtype_of(array);
  return dtype != nullptr ? component_type(*dtype) : writable(array.element());
}

std::string ArgumentText::lent_array(size_t index, const Type& type, const std::string& items,
                                     std::string slots) {
  const Length& length = type.length;
  if (length.in_bytes && element_size(type) > 1 && plan_.is_open(length.expression))
    source_.line("if ({} % {} != 0) return;", expression(length.expression), element_size(type));
  const Dtype* dtype = plan_.dtype_of(type);
  if (dtype != nullptr && dtype->components == 2) slots += " * 2";
  return locals_[index] = lent(index, type, element_type(type), items, slots);
}

std::string ArgumentText::array(size_t index, const Type& type, const Value& value) {
  const Dtype* dtype = plan_.dtype_of(type);
  const std::optional<Block> block = plan_.block_of(type, value);
  std::vector<std::string> items;
  items.reserve(value.items.size());
  for (const Value& item : value.items) {
    items.push_back(dtype != nullptr ? components(*dtype, item.real)
                                     : this->value(index, type.element(), item));
  }
  if (block && block->is_terminated)
    items.push_back(dtype != nullptr ? components(*dtype, 0) : "{}");
  const std::string list = fmt::to_string(fmt::join(items, ", "));

  const bool is_computed = type.length.from == Length::From::Expression && !type.length.constant();
  if (is_computed || !block || block->slots() != items.size() || items.empty() ||
      source_.guards_arguments() || type.lifetime.until != Lifetime::Until::Return) {
    return lent_array(index, type, list, block ? std::to_string(block->slots()) : count_of(type));
  }
  locals_[index] = source_.name_for(params_[index].name);
  source_.line("{} {}[] = {{{}}};", element_type(type), locals_[index], list);
  return locals_[index];
}

std::string ArgumentText::output(size_t index) {
  const Type& type = params_[index].type;
  if (type.kind == Kind::Array) {
    const std::optional<Block> block = plan_.block_for(type, 0);
    return lent_array(index, type, "", block ? std::to_string(block->slots()) : count_of(type));
  }
  const std::string name = locals_[index] = source_.name_for(params_[index].name);
  source_.line("{} {}{{}};", writable(type.element()), name);
  if (source_.is_kind(kinds::kUnwrittenOutput) && !type.nullable)
    source_.line("std::memset(&{0}, 0xa5, sizeof {0});", name);
  return type.c_type.ends_with('&') ? name : "&" + name;
}

std::string ArgumentText::count_of(const Type& array) {
  if (const std::optional<size_t> known = plan_.element_count(array)) return std::to_string(*known);
  const size_t size = element_size(array);
  if (size == 0 || !plan_.is_open(array.length.expression)) return "0";
  std::string length = expression(array.length.expression);
  if (!array.length.in_bytes || size == 1) return length;
  return fmt::format("({0} % {1} == 0 ? {0} / {1} : 0)", length, size);
}

// An integer whose value shows only when the reproducer runs.
std::string ArgumentText::open_parameter(int index) {
  const Param& param = params_[index];
  if (param.source == Source::Fixed) return expression(param.fixed);
  return locals_[index].empty() ? value(index, param.type, plan_.value(index)) : locals_[index];
}

std::string ArgumentText::expression(const Expression& expression) {
  if (const std::optional<int64_t> known = plan_.value_of(expression)) return integer_text(*known);
  if (expression.op == Op::Param) return open_parameter(static_cast<int>(expression.value));
  const auto operand = [&] { return static_cast<int>(expression.operands[0].value); };
  if (expression.op == Op::Query) {
    return source_.call_on(static_cast<int>(expression.value),
                           variables_[plan_.value(operand()).variable()]);
  }
  if (expression.op == Op::Length) return count_of(held_type(params_[operand()]));
  if (expression.op == Op::Product) {
    return fmt::format(
        "[&] {{ int64_t all_ = 1; for (int64_t i_ = {}; i_-- > 0;) all_ *= {}[i_]; return all_; "
        "}}()",
        count_of(held_type(params_[operand()])), locals_[operand()]);
  }
  if (expression.op < Op::Multiply || expression.op > Op::Subtract) return "0";
  const char sign =
      std::string_view("*+-")[static_cast<int>(expression.op) - static_cast<int>(Op::Multiply)];
  return fmt::format("({} {} {})", this->expression(expression.operands[0]), sign,
                     this->expression(expression.operands[1]));
}

}  // namespace bindsan
