#include "harness/check/python_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace bindsan {
namespace {

using Is = PythonValue::Is;
using Bindings = std::vector<PythonNames::Binding>;

constexpr size_t kLongestList = 256;

bool is_among(std::string_view names, std::string_view name) {
  return std::ranges::count(split(names, ' '), name) != 0;
}

PythonValue as_type(HostValue type) { return {.is = Is::Type, .type = std::move(type)}; }

PythonValue pointer_to(const Passed& pointee) {
  return as_type({.value = Passed::pointer(), .pointee = pointee});
}

std::string text_of(const PythonValue& value) { return value.is == Is::Text ? value.text : ""; }

// What ctypes, NumPy or Python itself means by that name.
PythonValue builtin(std::string_view name) {
  static const TypeNames scalars(
      {{"None", Passed::nothing()},
       {"c_bool", Passed::boolean(1)},
       {"c_char c_byte c_ubyte c_int8 c_uint8", Passed::integer(1)},
       {"c_short c_ushort c_int16 c_uint16", Passed::integer(2)},
       {"c_int c_uint c_int32 c_uint32", Passed::integer(4)},
       {"c_longlong c_ulonglong c_int64 c_uint64 c_size_t c_ssize_t c_time_t", Passed::integer(8)},
       {"c_long c_ulong", Passed::c_long()},
       {"c_wchar", Passed::wide_char()},
       {"c_float", Passed::real(4)},
       {"c_double", Passed::real(8)}});
  if (HostValue scalar = scalars.find(name); scalar.value.as != Passed::As::Unknown)
    return as_type(std::move(scalar));
  if (is_among("c_void_p c_voidp py_object", name)) return pointer_to(Passed::nothing());
  if (name == "c_char_p") return pointer_to(Passed::integer(1));
  if (name == "c_wchar_p") {
    return as_type(
        {.value = Passed::pointer(), .pointee = Passed::wide_char(), .use = HostValue::Use::Text});
  }
  if (is_among("POINTER CFUNCTYPE PYFUNCTYPE WINFUNCTYPE CDLL PyDLL WinDLL LoadLibrary ndpointer "
               "getattr",
               name))
    return {.is = Is::Builtin, .text = std::string(name)};
  return {};
}

// CFUNCTYPE takes the result first.
PythonValue prototype(const std::vector<PythonValue>& arguments) {
  HostValue type{.value = Passed::pointer()};
  for (const PythonValue& argument : arguments) type.signature.push_back(argument.type);
  if (!arguments.empty()) std::ranges::rotate(type.signature, type.signature.begin() + 1);
  return as_type(std::move(type));
}

class Evaluator {
 public:
  explicit Evaluator(const PythonNames& names) : names_(names) {}

  PythonValue value_of(const SyntaxNode& node) {
    // Names may go round in circles, or double at each step.
    constexpr int kMostSteps = 4096;
    constexpr int kDeepest = 64;
    if (++steps_ > kMostSteps || depth_ > kDeepest) return {};
    ++depth_;
    PythonValue value = compute(node);
    --depth_;
    if (value.is == Is::Type || value.is == Is::Unknown) value.type.spelling = one_line(node.text);
    return value;
  }

 private:
  static std::string one_line(std::string_view text) {
    std::string line;
    for (const std::string_view part : split(text, '\n')) line += trim(part);
    return line;
  }

  PythonValue compute(const SyntaxNode& node) {
    if (node.rule == "atom") return atom(node);
    if (node.rule == "list") return list(node);
    if (node.rule == "renaming") return global(std::string(simple_name(node.type)), node);
    if (node.children.empty()) return {};
    const SyntaxNode& first = node.children.front();
    const SyntaxNode& last = node.children.back();
    if (node.rule == "member") return member(node);
    if (node.rule == "subscript") return attribute(first, text_of(value_of(last)));
    if (node.rule == "operator") return operation(node.name, first, last);
    if (node.rule == "call") return call(first, last);
    if (node.rule == "group" || node.rule == "assignment") return value_of(last);
    if (node.rule == "class" && first.rule == "list" && first.children.size() == 1) {
      const PythonValue base = value_of(first.children.front());
      return base.is == Is::Type ? base : PythonValue{};
    }
    return {};
  }

  PythonValue atom(const SyntaxNode& node) {
    if (node.text == "None") return builtin(node.text);
    if (node.text.starts_with('"') || node.text.starts_with('\'')) {
      const std::string text = node.text.substr(1, node.text.size() - 2);
      if (text.find_first_of("\\\"'") == std::string::npos) return {.is = Is::Text, .text = text};
    }
    if (node.name.empty()) return {};
    const Bindings bindings = names_.find(node);
    // Another module's name is seen only if it is imported, which ctypes' own may be too.
    const bool is_local = !bindings.empty() && bindings.front().target->file == node.file;
    return is_local ? agreed(bindings) : global(node.name, node);
  }

  PythonValue global(const std::string& name, const SyntaxNode& use) {
    const PythonValue known = builtin(name);
    return known.is != Is::Unknown ? known : agreed(names_.find_exported(name, use));
  }

  // The value that all the bindings give. None is taken for a placeholder if there are others.
  PythonValue agreed(const Bindings& bindings) {
    std::vector<PythonValue> values;
    for (const auto& [target, value] : bindings) {
      if (value == nullptr) return {};
      if (value->text == "None" && bindings.size() > 1) continue;
      values.push_back(value->rule == "return" ? returned(*value) : value_of(*value));
      values.back().type.spelling.clear();
    }
    if (values.empty()) return {};
    // The branches of one module give one library: under each platform's name, or as a mock.
    const auto library = std::ranges::find(values, Is::Library, &PythonValue::is);
    if (library != values.end() && bindings.front().target->file == bindings.back().target->file)
      return *library;
    return std::ranges::count(values, values.front()) == std::ssize(values) ? values.front()
                                                                            : PythonValue{};
  }

  // Only a function that loads a library is followed, and stands for that library.
  PythonValue returned(const SyntaxNode& statement) {
    const PythonValue value = value_of(statement.children.front());
    return value.is == Is::Library ? value : PythonValue{};
  }

  PythonValue list(const SyntaxNode& node) {
    PythonValue list{.is = Is::List};
    for (const SyntaxNode& child : node.children) {
      const bool is_unpacked = child.text.starts_with('*');
      if (is_unpacked || list.items.size() > kLongestList) return {};
      // Keyword arguments, such as use_errno, change no type.
      if (child.type.empty()) list.items.push_back(value_of(child));
    }
    return list;
  }

  PythonValue member(const SyntaxNode& node) {
    if (const Bindings bindings = names_.find(node); !bindings.empty()) return agreed(bindings);
    const SyntaxNode& object = node.children.front();
    if (value_of(object).is != Is::Library && object.text != "self") {
      if (PythonValue value = global(node.name, node); value.is != Is::Unknown) return value;
    }
    return attribute(object, node.name);
  }

  PythonValue attribute(const SyntaxNode& object, const std::string& name) {
    if (name.empty() || object.text == "self" || object.text == "cls") return {};
    const PythonValue owner = value_of(object);
    if (owner.is == Is::Library)
      return {.is = Is::Function, .text = name, .library = owner.library, .is_loaded = true};
    const Bindings bindings = names_.find(object);
    const bool is_clear =
        bindings.size() == 1 || (!bindings.empty() && bindings.front().target->file == object.file);
    return {
        .is = Is::Function,
        .text = name,
        .library = is_clear ? place_of(*bindings.front().target) : object.file + ":" + object.text};
  }

  static std::string place_of(const SyntaxNode& node) {
    return fmt::format("{}:{}", node.file, node.begin);
  }

  PythonValue operation(std::string_view sign, const SyntaxNode& left, const SyntaxNode& right) {
    PythonValue first = value_of(left);
    PythonValue second = value_of(right);
    if (sign == "+" && first.is == Is::Text && second.is == Is::Text)
      return {.is = Is::Text, .text = first.text + second.text};
    if (sign == "*" && first.is == Is::Type) return pointer_to(first.type.value);
    if (sign == "+" && first.is == Is::List && second.is == Is::List) {
      std::ranges::move(second.items, std::back_inserter(first.items));
      return first.items.size() <= kLongestList ? first : PythonValue{};
    }
    if (sign != "*") return {};
    return first.is == Is::List ? repeated(first, right.text) : repeated(second, left.text);
  }

  static PythonValue repeated(const PythonValue& list, std::string_view number) {
    size_t count = 0;
    const auto [end, error] = std::from_chars(number.begin(), number.end(), count);
    const auto is_list = [](const PythonValue& item) { return item.is == Is::List; };
    if (list.is != Is::List || error != std::errc() || end != number.end() ||
        count > kLongestList || count * list.items.size() > kLongestList ||
        std::ranges::any_of(list.items, is_list)) {
      return {};
    }
    PythonValue all{.is = Is::List};
    while (count-- > 0) all.items.insert(all.items.end(), list.items.begin(), list.items.end());
    return all;
  }

  PythonValue call(const SyntaxNode& callee, const SyntaxNode& argument_list) {
    const PythonValue function = value_of(callee);
    // A function of the host's may load another library for other arguments.
    if (function.is == Is::Library) {
      return {.is = Is::Library,
              .library = argument_list.children.empty() ? function.library : place_of(callee)};
    }
    if (function.is != Is::Builtin && function.type.signature.empty()) return {};
    if (is_among("CDLL PyDLL WinDLL LoadLibrary", function.text))
      return {.is = Is::Library, .library = place_of(callee)};
    if (function.text == "ndpointer") return pointer_to({});
    const std::vector<PythonValue> arguments = value_of(argument_list).items;
    if (function.text.ends_with("FUNCTYPE")) return prototype(arguments);
    if (arguments.empty()) return {};
    if (function.text == "POINTER") return pointer_to(arguments.front().type.value);
    const SyntaxNode& first = argument_list.children.front();
    if (function.text == "getattr" && arguments.size() > 1)
      return attribute(first, text_of(arguments[1]));
    // A prototype makes a function of a pair: its name and its library.
    const std::vector<PythonValue>& pair = arguments.front().items;
    if (function.is != Is::Type || first.rule != "list" || pair.size() != 2) return {};
    PythonValue made = attribute(first.children.back(), text_of(pair.front()));
    made.is = Is::Function;
    made.type = function.type;
    return made;
  }

  const PythonNames& names_;
  int steps_ = 0;
  int depth_ = 0;
};

}  // namespace

PythonValue evaluate(const SyntaxNode& expression, const PythonNames& names) {
  return Evaluator(names).value_of(expression);
}

}  // namespace bindsan
