#include "harness/reproducer/csharp_calls.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "harness/program/file_value.h"

namespace bindsan {
namespace {

using Holes = std::map<std::string, std::string, std::less<>>;

// In one pass, so that a program's own strings are never taken for holes.
std::string with_holes_filled(std::string_view text, const Holes& holes) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t end = text[i] == '{' ? text.find('}', i) : std::string_view::npos;
    const auto hole =
        end == std::string_view::npos ? holes.end() : holes.find(text.substr(i + 1, end - i - 1));
    if (hole == holes.end()) {
      result += text[i];
    } else {
      result += hole->second;
      i = end;
    }
  }
  return result;
}

std::string csharp_real(double number) {
  if (std::isnan(number)) return "double.NaN";
  if (std::isinf(number)) return number > 0 ? "double.PositiveInfinity" : "double.NegativeInfinity";
  const std::string text = fmt::to_string(number);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

class CSharpWriter {
 public:
  CSharpWriter(const Api& api, const Program& program, const std::vector<std::string>& files,
               CSharpOptions options)
      : api_(api), program_(program), files_(files), options_(options) {}

  CSharpCalls write() {
    for (index_ = 0; index_ < program_.calls.size(); ++index_) write(program_.calls[index_]);
    return std::move(result_);
  }

 private:
  struct Variable {
    std::string name;
    int handle = kNone;
  };

  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    result_.lines.push_back(fmt::format(format, std::forward<Args>(args)...));
  }

  std::string items_text(const Type& type, const Value& value) {
    std::vector<std::string> items;
    items.reserve(value.items.size());
    for (size_t i = 0; i < value.items.size(); ++i) {
      items.push_back(
          text_of(type.members[type.kind == Kind::Struct ? i : 0].type, value.items[i]));
    }
    return fmt::to_string(fmt::join(items, ", "));
  }

  std::string file_text(const Type& type, const Value& value) {
    const bool is_given = value.tag == Value::Tag::File;
    const std::string name =
        is_given ? fmt::format("{}-{}", result_.files.size(), file_name(api_, value))
                 : api_.files.codes[value.integer].name;
    result_.files[name] = is_given ? file_bytes(api_, value) : files_.at(value.integer);
    if (type.kind == Kind::String)
      return fmt::format("System.Text.Encoding.UTF8.GetString(BytesOf({}))", csharp_string(name));
    return fmt::format("{}({})", type.kind == Kind::File ? "FileOf" : "BytesOf",
                       csharp_string(name));
  }

  std::string plain_text(const Type& type, const Value& value) {
    if (value.tag == Value::Tag::File) return file_text(type, value);
    switch (type.kind) {
      case Kind::Bool:
        return value.integer != 0 ? "true" : "false";
      case Kind::Float:
        return csharp_real(value.real);
      case Kind::Code:
        return api_.code_sets[type.codes].codes[value.integer].host_text;
      case Kind::String:
        return csharp_string(value.text);
      case Kind::File:
      case Kind::FileContent:
        return file_text(type, value);
      case Kind::Handle: {
        const Variable& variable = variables_.at(value.variable());
        return variable.handle == type.handle
                   ? variable.name
                   : fmt::format("(({}){})", api_.handles[type.handle].host_text, variable.name);
      }
      case Kind::Array: {
        const std::string array =
            fmt::format("new {}[] {{ {}{}}}", type.element().c_type, items_text(type, value),
                        value.items.empty() ? "" : " ");
        const bool is_guarded = options_.guards_arrays && type.element().kind <= Kind::Float &&
                                type.element().c_type.find_first_of(".?") == std::string::npos;
        return is_guarded ? "Guarded(" + array + ")" : array;
      }
      case Kind::Struct:
        return items_text(type, value);
      case Kind::Callback:
        return value.items.empty() ? type.members.back().host_default
                                   : text_of(type.members.back().type, value.items.front());
      default:
        return std::to_string(value.integer);
    }
  }

  std::string text_of(const Type& type, const Value& value) {
    if (value.is_null()) return fmt::format("default({})", type.c_type);
    return with_holes_filled(type.host_text,
                             {{"0", plain_text(type, value)},
                              {"1", type.kind == Kind::Array ? items_text(type, value) : ""}});
  }

  // Whether another overload starts with parameters of the same types, or may do so.
  bool has_rival(const Function& function, size_t count) const {
    const auto type_of = [](const Param& param) { return param.type.c_type; };
    return std::ranges::any_of(api_.functions, [&](const Function& other) {
      if (&other == &function || other.managed.family != function.managed.family) return false;
      return other.managed.text.empty() ||
             (other.params.size() >= count &&
              std::ranges::equal(std::span(function.params).first(count),
                                 std::span(other.params).first(count), {}, type_of, type_of));
    });
  }

  std::string without_defaults(const Call& call) const {
    const Function& function = api_.functions[call.function];
    std::string text = function.managed.text;
    for (size_t count = call.args.size(); count-- > 0;) {
      if (!function.params[count].null_is_default || !call.args[count].is_null() ||
          has_rival(function, count))
        break;
      const std::string hole = fmt::format("{{{}}})", count);
      const size_t at = text.find(hole);
      if (at == std::string::npos) break;
      const size_t start = text[at - 1] == '(' ? at : at - 2;
      text.replace(start, at + hole.size() - start, ")");
    }
    return text;
  }

  std::string expression(const Call& call, const std::string& name) {
    const Function& function = api_.functions[call.function];
    Holes holes = {{"r", name}};
    for (size_t i = 0; i < call.args.size(); ++i) {
      const Param& param = function.params[i];
      holes[std::to_string(i)] =
          call.args[i].is_null() ? param.host_default : text_of(param.type, call.args[i]);
    }
    return with_holes_filled(without_defaults(call), holes);
  }

  bool is_collected_later() const {
    return std::ranges::any_of(
        std::span(program_.calls).subspan(index_ + 1), [&](const Call& call) {
          return call.on_finalizer || api_.functions[call.function].builtin == Builtin::Drop;
        });
  }

  // `using` would keep the object from a collection that is meant for it.
  const char* declaration(const Function& function, int handle) const {
    return options_.disposes && api_.handles[handle].dispose != kNone &&
                   !function.managed.gives_shared && !is_collected_later()
               ? "using var"
               : "var";
  }

  std::string new_name(int variable, int handle) {
    const std::string& prefix = api_.handles[handle].prefix;
    if (variable == kNone) return fmt::format("unused{}", unused_++);
    return (variables_[variable] = {prefix + std::to_string(counts_[prefix]++), handle}).name;
  }

  std::vector<std::string> statements(const Call& call) {
    const Function& function = api_.functions[call.function];
    const std::vector<std::string>& texts = function.managed.result_texts;
    const size_t count =
        std::max(call.results.size(), options_.disposes ? function.single_results.size() : 0);
    const std::string whole = fmt::format("result{}", index_);
    const std::string value = expression(call, whole);
    if (count == 0) return {(function.managed.is_void ? "" : "_ = ") + value + ";"};
    std::vector<std::string> lines;
    const bool is_plain = count == 1 && texts.front() == "{r}";
    if (!is_plain)
      lines.push_back((function.managed.is_void ? "" : "var " + whole + " = ") + value + ";");
    for (size_t i = 0; i < count; ++i) {
      const int variable = i < call.results.size() ? call.results[i] : kNone;
      if (variable == kNone && !options_.disposes) continue;
      const int handle = function.handle_result(i)->handle;
      const std::string part = with_holes_filled(
          texts[std::min(i, texts.size() - 1)],
          {{"r", is_plain ? value : whole},
           {"i", std::to_string(i - std::min(i, function.single_results.size()))}});
      const std::string name = new_name(variable, handle);
      lines.push_back(fmt::format("{} {} = {};", declaration(function, handle), name, part));
      if (const int read = api_.handles[handle].read;
          read != kNone && api_.functions[read].builtin == Builtin::Read)
        lines.push_back(fmt::format("var {0}_before = {0}.ToArray();", name));
    }
    return lines.empty() ? std::vector{"_ = " + value + ";"} : lines;
  }

  void write(const Call& call) {
    const Builtin builtin = api_.functions[call.function].builtin;
    if (builtin != Builtin::None) {
      const std::string& name = variables_.at(call.args.front().variable()).name;
      if (builtin == Builtin::Drop) return line("Collect(); // Nothing uses {} any more.", name);
      return line(R"(if (!Same({0}, {0}_before)) failure = "The memory of {0} has been freed.";)",
                  name);
    }
    const std::vector<std::string> lines = statements(call);
    const bool is_named = std::ranges::any_of(call.results, [](int v) { return v != kNone; });
    // A call that the rest does not depend on may be there because it throws.
    if (index_ + 1 < program_.calls.size() && !is_named && !options_.disposes &&
        !api_.functions[call.function].managed.is_dispose) {
      line("try {{ {} }} catch (Exception) {{ }}", fmt::join(lines, " "));
    } else {
      result_.lines.insert(result_.lines.end(), lines.begin(), lines.end());
    }
    if (call.on_finalizer) line("Collect();");
  }

  const Api& api_;
  const Program& program_;
  const std::vector<std::string>& files_;
  CSharpOptions options_;
  size_t index_ = 0;
  size_t unused_ = 0;
  std::map<int, Variable> variables_;
  std::map<std::string, int> counts_;
  CSharpCalls result_;
};

}  // namespace

std::string csharp_string(std::string_view text) {
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
  std::string literal = "\"";
  for (const unsigned char c : text) {
    if (c < ' ' || c > '~') {
      literal += fmt::format("\\u{:04x}", c);
    } else {
      if (c == '"' || c == '\\') literal += '\\';
      literal += static_cast<char>(c);
    }
  }
  literal += '"';
  return is_ascii ? literal
                  : "System.Text.Encoding.UTF8.GetString(System.Text.Encoding.Latin1.GetBytes(" +
                        literal + "))";
}

CSharpCalls csharp_calls(const Api& api, const Program& program,
                         const std::vector<std::string>& files, CSharpOptions options) {
  return CSharpWriter(api, program, files, options).write();
}

}  // namespace bindsan
