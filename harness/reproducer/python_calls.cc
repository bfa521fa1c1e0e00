#include "harness/reproducer/python_calls.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <regex>

#include "harness/support/text.h"

namespace bindsan {
namespace {

using Texts = std::vector<std::string>;

bool is_plain_name(std::string_view name) {
  const std::vector<std::string_view> keywords = split(
      "False None True and as assert async await break class continue def del elif else except "
      "finally for from global if import in is lambda nonlocal not or pass raise return try while "
      "with yield",
      ' ');
  static const std::regex identifier("[A-Za-z_][A-Za-z0-9_]*");
  return std::regex_match(name.begin(), name.end(), identifier) &&
         std::ranges::count(keywords, name) == 0;
}

std::string float_text(double number) {
  if (!std::isfinite(number)) return fmt::format("float(\"{}\")", number);
  const std::string text = fmt::format("{}", number);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

// As the tensor holds it.
std::string element_text(const Dtype& dtype, double number) {
  if (dtype.encoding == Dtype::Encoding::Bool) return number != 0 ? "True" : "False";
  if (dtype.encoding != Dtype::Encoding::Integer) return float_text(number);
  int64_t stored = 0;
  dtype.encode(number, &stored);
  const int unused_bits = 64 - (8 * dtype.component_size);
  return std::to_string(dtype.name.starts_with('u') ? stored
                                                    : (stored << unused_bits) >> unused_bits);
}

class CallWriter {
 public:
  CallWriter(const Api& api, const Program& program, const Call& call)
      : api_(api), program_(program), call_(call), function_(api.functions[call.function]) {}

  Texts statements(std::string_view wrapper) const {
    if (function_.builtin == Builtin::Tensor) return tensor(wrapper);
    if (function_.builtin == Builtin::None) return operation();
    const std::string subject = name_of(call_.args.front().variable());
    if (function_.builtin == Builtin::Backward) return {subject + ".sum().backward()"};
    return {fmt::format("result = {0}.clone() if {0}.layout == torch.strided else {0}.to_dense()",
                        subject)};
  }

 private:
  std::string name_of(int variable) const { return python_variable(api_, program_, variable); }

  const Code& code(const Type& type, const Value& value) const {
    return api_.code_sets[type.codes].codes[value.integer];
  }

  const Code& code(TensorParam param) const {
    return code(function_.params[param].type, call_.args[param]);
  }

  std::string scalar(const Type& type, const Value& value) const {
    const std::string& conversion = code(type.members[0].type, value.items[0]).host_text;
    const double number = value.items[1].real;
    if (conversion.empty() && number == std::trunc(number) && std::abs(number) < 0x1p63)
      return std::to_string(static_cast<int64_t>(number));
    return conversion.empty() || conversion == "float"
               ? float_text(number)
               : fmt::format("{}({})", conversion, float_text(number));
  }

  std::string text_of(const Type& type, const Value& value) const {
    if (value.is_null()) return "None";
    Texts items;
    for (size_t i = 0; i < value.items.size(); ++i) {
      items.push_back(text_of(type.kind == Kind::Array ? type.element() : type.members[i].type,
                              value.items[i]));
    }
    switch (type.kind) {
      case Kind::Bool:
        return value.integer != 0 ? "True" : "False";
      case Kind::Float:
        return fmt::format(fmt::runtime(type.c_type == "complex" ? "complex({})" : "{}"),
                           float_text(value.real));
      case Kind::Code:
        return code(type, value).host_text;
      case Kind::String:
        return python_string(value.text);
      case Kind::Handle:
        return name_of(value.variable()) + (type.c_type == "storage" ? ".untyped_storage()" : "");
      case Kind::Array:
        return fmt::format(fmt::runtime(type.c_type == "dict" ? "dict([{}])" : "[{}]"),
                           fmt::join(items, ", "));
      case Kind::Struct:
        return type.c_type == "scalar" ? scalar(type, value)
                                       : fmt::format("({},)", fmt::join(items, ", "));
      default:
        return fmt::format(
            fmt::runtime(type.c_type == "generator" ? "torch.Generator().manual_seed({})" : "{}"),
            value.integer);
    }
  }

  std::string plain_tensor() const {
    constexpr double kMostElements = 1e12;
    const Code& dtype = code(kDtype);
    const std::string shape = text_of(function_.params[kShape].type, call_.args[kShape]);
    double count = 1;
    for (const Value& extent : call_.args[kShape].items)
      count = std::min(count * static_cast<double>(extent.integer), kMostElements);
    Texts elements;
    for (const Value& number : call_.args[kElements].items) {
      if (static_cast<double>(elements.size()) < count)
        elements.push_back(element_text(*dtype.dtype, number.real));
    }
    if (elements.empty()) return fmt::format("torch.zeros({}, dtype={})", shape, dtype.host_text);
    if (std::ranges::count(elements, elements.front()) == std::ssize(elements)) elements.resize(1);
    const std::string given =
        fmt::format("torch.tensor([{}], dtype={})", fmt::join(elements, ", "), dtype.host_text);
    const auto total = static_cast<size_t>(count);
    if (total == elements.size()) return fmt::format("{}.reshape({})", given, shape);
    if (total % elements.size() == 0)
      return fmt::format("{}.repeat({}).reshape({})", given, total / elements.size(), shape);
    return fmt::format("{}[torch.arange({}) % {}].reshape({})", given, total, elements.size(),
                       shape);
  }

  Texts tensor(std::string_view wrapper) const {
    if (call_.results.empty() || call_.results.front() == kNone) return {};
    const std::string name = name_of(call_.results.front());
    std::string plain = plain_tensor();
    if (call_.args[kDevice].integer != 0) plain += fmt::format(".to({})", code(kDevice).host_text);
    Texts lines = {fmt::format("{} = {}", name, plain)};
    static const std::regex placeholder("\\bt\\b");
    if (const std::string& form = code(kForm).host_text; !form.empty())
      lines.push_back(fmt::format("{} = {}", name, std::regex_replace(form, placeholder, name)));
    if (!wrapper.empty()) {
      const std::string made = lines.back().substr(name.size() + 3);
      lines.back() = fmt::format("{} = {}({})", name, wrapper, made);
    }
    if (call_.args[kRequiresGradient].integer != 0) lines.back() += ".requires_grad_()";
    return lines;
  }

  std::string callee() const {
    const std::string_view name = function_.name;
    const size_t colons = name.find("::");
    const size_t dot = std::min(name.find('.'), name.size());
    std::string text = "torch.ops";
    for (const std::string_view part :
         {name.substr(0, colons), name.substr(colons + 2, dot - colons - 2),
          dot == name.size() ? "default" : name.substr(dot + 1)}) {
      text = is_plain_name(part) ? fmt::format("{}.{}", text, part)
                                 : fmt::format("getattr({}, {})", text, python_string(part));
    }
    return text;
  }

  Texts operation() const {
    Texts arguments;
    bool needs_names = false;
    for (size_t i = 0; i < call_.args.size(); ++i) {
      const Param& param = function_.params[i];
      const bool is_left_out = param.null_is_default && call_.args[i].is_null();
      needs_names = needs_names || is_left_out || param.is_keyword_only;
      if (is_left_out) continue;
      const std::string text = text_of(param.type, call_.args[i]);
      if (!needs_names) {
        arguments.push_back(text);
      } else {
        arguments.push_back(is_plain_name(param.name)
                                ? param.name + "=" + text
                                : fmt::format("**{{{}: {}}}", python_string(param.name), text));
      }
    }
    Texts lines = {fmt::format("result = {}({})", callee(), fmt::join(arguments, ", "))};
    // The single results, and then the items of the first list.
    const std::vector<Param>& returned = function_.result.type.members;
    const auto part = [&](size_t i) {
      return returned.size() == 1 ? "result" : fmt::format("result[{}]", i);
    };
    Texts places;
    for (size_t i = 0; i < returned.size(); ++i) {
      if (returned[i].type.kind == Kind::Handle) places.push_back(part(i));
    }
    const auto list =
        std::ranges::find(returned, Kind::Array, [](const Param& p) { return p.type.kind; });
    for (size_t item = 0; places.size() < call_.results.size(); ++item)
      places.push_back(fmt::format("{}[{}]", part(list - returned.begin()), item));
    for (size_t i = 0; i < call_.results.size(); ++i) {
      if (is_used(call_.results[i])) lines.push_back(name_of(call_.results[i]) + " = " + places[i]);
    }
    return lines;
  }

  bool is_used(int variable) const {
    return std::any_of(&call_ + 1, program_.calls.data() + program_.calls.size(),
                       [&](const Call& later) {
                         return std::ranges::count(variables_of(api_, later), variable) > 0;
                       });
  }

  const Api& api_;
  const Program& program_;
  const Call& call_;
  const Function& function_;
};

}  // namespace

std::string python_string(std::string_view bytes) {
  std::string text = "\"";
  bool is_ascii = true;
  for (const unsigned char byte : bytes) {
    is_ascii = is_ascii && byte <= '~';
    if (byte == '"' || byte == '\\' || byte == '\n') {
      text += {'\\', byte == '\n' ? 'n' : static_cast<char>(byte)};
    } else {
      text += byte < ' ' || byte > '~' ? fmt::format("\\x{:02x}", byte) : std::string(1, byte);
    }
  }
  return is_ascii ? text + '"' : fmt::format(R"(b{}".decode(errors="surrogateescape"))", text);
}

std::string python_variable(const Api& api, const Program& program, int variable) {
  for (const Call& call : program.calls) {
    const auto result = std::ranges::find(call.results, variable);
    if (result == call.results.end()) continue;
    const int handle =
        api.functions[call.function].handle_result(result - call.results.begin())->handle;
    return api.handles[handle].prefix + std::to_string(variable);
  }
  return "None";
}

std::vector<std::string> python_statements(const Api& api, const Program& program, size_t call,
                                           std::string_view wrapper) {
  return CallWriter(api, program, program.calls[call]).statements(wrapper);
}

}  // namespace bindsan
