// The parser follows the types of the model, so it needs no lookahead, and the nesting of its
// input is bounded by that of the types.
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <deque>
#include <map>

#include "harness/program/file_value.h"
#include "harness/program/scope.h"
#include "harness/program/text.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

constexpr int64_t kFormatVersion = 1;

template <typename Range>
std::vector<std::string> names_of(const Range& range) {
  std::vector<std::string> names;
  names.reserve(range.size());
  for (const auto& element : range) names.push_back(element.name);
  return names;
}

class Parser {
 public:
  Parser(const Api& api, std::string_view text, std::string_view name)
      : api_(api), text_(text), rest_(text), name_(name), scope_(api) {}

  Program parse() {
    accept("\xef\xbb\xbf");  // A byte order mark.
    if (accept("bindsan ")) {
      if (const auto version = number<int64_t>(); version != kFormatVersion) {
        fail("the program has version {}, and this bindsan reads version {}", version,
             kFormatVersion);
      }
    }
    Program program;
    for (skip_space(); !rest_.empty(); skip_space()) program.calls.push_back(statement());
    return program;
  }

 private:
  template <typename... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
    throw InputError("{}:{}: {}", name_,
                     1 + std::ranges::count(text_.substr(0, text_.size() - rest_.size()), '\n'),
                     fmt::format(format, std::forward<Args>(args)...));
  }

  [[noreturn]] void fail_expecting(std::string_view what) const {
    constexpr size_t kShown = 20;
    if (rest_.empty()) fail("expected {}, but the text ends", what);
    fail("expected {} at '{}'", what, first_line(rest_.substr(0, kShown)));
  }

  void skip_space() {
    while (!rest_.empty() && (rest_.front() == '#' || std::isspace(peek()) != 0)) {
      rest_.remove_prefix(rest_.front() == '#' ? std::min(rest_.find('\n'), rest_.size()) : 1);
    }
  }

  unsigned char peek() const { return rest_.front(); }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail_expecting(fmt::format("'{}'", token));
  }

  std::string_view peek_word() {
    skip_space();
    return {rest_.begin(), std::ranges::find_if_not(rest_, [](unsigned char c) {
              return std::isalnum(c) != 0 || c == '_' || c == '$' || c >= 0x80;
            })};
  }

  bool accept_word(std::string_view expected) {
    return peek_word() == expected && accept(expected);
  }

  std::string_view word() {
    const std::string_view result = peek_word();
    if (result.empty()) fail_expecting("a name");
    rest_.remove_prefix(result.size());
    return result;
  }

  // A word, or an operator's name such as aten::add.Tensor.
  std::string_view qualified_word() {
    const std::string_view first = word();
    for (const std::string_view separator : {"::", "."}) {
      while (rest_.starts_with(separator)) {
        rest_.remove_prefix(separator.size());
        word();
      }
    }
    return {first.begin(), rest_.begin()};
  }

  template <typename T>
  T number() {
    skip_space();
    T result{};
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), result);
    if (error == std::errc::result_out_of_range) fail("the number is out of range");
    if (error != std::errc()) fail_expecting(std::is_integral_v<T> ? "an integer" : "a number");
    rest_.remove_prefix(end - rest_.begin());
    return result;
  }

  // A function may have the name of a modifier. Its call is then all that is left of the line.
  bool accept_modifier(std::string_view name) {
    if (peek_word() != name) return false;
    const std::string_view after = trim(first_line(rest_.substr(name.size())));
    if (api_.find_function(name) == kNone || !after.starts_with('(')) return accept(name);
    const size_t close = after.find_first_not_of("(0123456789 ");
    if (name != "oom" || close == std::string_view::npos || after[close] != ')') return false;
    const std::string_view next = trim(after.substr(close + 1));
    return !next.empty() && !next.starts_with('#') && accept(name);
  }

  void modifiers(Call& call) {
    for (;;) {
      if (accept_modifier("misuse")) {
        call.misuse = true;
      } else if (accept_modifier("finalizer")) {
        call.on_finalizer = true;
      } else if (accept_modifier("oom")) {
        expect("(");
        call.failing_allocation = number<uint32_t>();
        expect(")");
      } else {
        return;
      }
    }
  }

  Call statement() {
    Call call;
    modifiers(call);
    List<std::string_view> results;
    std::string_view name = qualified_word();
    if (!accept("(")) {
      results.push_back(name);
      while (accept(",")) results.push_back(word());
      expect("=");
      name = qualified_word();
      expect("(");
    }
    call.function = api_.find_function(name);
    if (call.function == kNone) {
      fail("there is no function '{}'{}", name, suggestion(name, names_of(api_.functions)));
    }
    const Function& function = api_.functions[call.function];
    if (!function.is_callable()) fail("{} is skipped: {}", name, function.skip_reason);
    call.args = record(function.params, ")");
    for (const std::string_view result : results) call.results.push_back(define(result));
    if (const std::string problem = scope_.check(call); !problem.empty())
      fail("{}: {}", name, problem);
    scope_.apply(call);
    return call;
  }

  int define(std::string_view name) {
    if (name == "_") return kNone;
    if (variables_.size() == kMostVariables) fail("more than {} variables", kMostVariables);
    const auto [entry, is_new] = variables_.emplace(name, variables_.size());
    if (!is_new) fail("'{}' is defined twice", name);
    return entry->second;
  }

  List<Value> record(const std::vector<Param>& params, std::string_view close) {
    List<Value> values(params.size());
    bool is_first = true;
    for (size_t i = 0; i < params.size(); ++i) {
      if (params[i].starts_version && accept(close)) {
        values.resize(i);
        return values;
      }
      if (params[i].source != Source::Program) continue;
      if (accept(close)) fail("there is no value for '{}'", params[i].name);
      if (!std::exchange(is_first, false)) expect(",");
      if (close == "}") {
        expect(params[i].name);
        expect(":");
      }
      values[i] = value(params[i].type);
    }
    if (accept(",")) fail("there are too many values");
    expect(close);
    return values;
  }

  Value items(const Type& type, std::string_view open, std::string_view close) {
    expect(open);
    Value list = Value::of_list({});
    while (!accept(close)) {
      if (!list.items.empty()) expect(",");
      list.items.push_back(value(type));
    }
    return list;
  }

  char escaped() {
    constexpr int kHexadecimal = 16;
    const char kind = rest_.empty() ? ' ' : rest_.front();
    uint8_t byte = kind == 'n' ? '\n' : kind;
    const bool is_hex =
        kind == 'x' && rest_.size() > 2 &&
        std::from_chars(&rest_[1], &rest_[1] + 2, byte, kHexadecimal).ptr == &rest_[1] + 2;
    if (!is_hex && kind != 'n' && kind != '"' && kind != '\\') fail_expecting(R"(n, xNN, " or \)");
    rest_.remove_prefix(is_hex ? 3 : 1);
    return static_cast<char>(byte);
  }

  Value string() {
    expect("\"");
    std::string text;
    for (;;) {
      if (rest_.empty() || rest_.front() == '\n') fail("the string is not closed");
      const char c = rest_.front();
      rest_.remove_prefix(1);
      if (c == '"') return Value::of_text(std::move(text));
      text += c == '\\' ? escaped() : c;
    }
  }

  Value code(const CodeSet& set) {
    const std::string_view name = accept(R"("null")") ? "null" : word();
    const int index = index_by_name(set.codes, name);
    if (index == kNone)
      fail("'{}' is no {}: {}", name, set.name, fmt::join(names_of(set.codes), ", "));
    return Value::of_int(index);
  }

  size_t given_file_named(std::string_view name) const {
    const std::vector<GivenFile>& files = api_.given_files;
    const auto found = std::ranges::find_if(files, [&](const GivenFile& file) {
      return file.name == name || file.stored_name == name;
    });
    if (found == files.end()) {
      fail("there is no file '{}'{}; give it with --file. The samples are: {}", name,
           suggestion(name, names_of(files)), fmt::join(names_of(api_.files.codes), ", "));
    }
    return found - files.begin();
  }

  Value edits(size_t given) {
    std::deque<std::string> texts;
    std::vector<FileEdit> all;
    size_t end = 0;
    do {
      FileEdit& edit = all.emplace_back(FileEdit{.offset = number<uint32_t>()});
      expect(",");
      edit.removed = number<uint32_t>();
      expect(",");
      edit.inserted = texts.emplace_back(string().text);
      if (edit.offset < std::exchange(end, size_t{edit.offset} + edit.removed) ||
          end > api_.given_files[given].bytes->size())
        fail("edits must be in order, and inside the file");
    } while (accept(","));
    return edited_file(given, all);
  }

  Value file_content(const Type& type) {
    skip_space();
    const bool is_quoted = rest_.starts_with('"');
    const std::string name =
        is_quoted ? string().text : std::string(trim(rest_.substr(0, rest_.find_first_of(",)\n"))));
    if (!is_quoted) expect(name);
    const int sample = is_quoted ? kNone : index_by_name(api_.files.codes, name);
    if (sample != kNone && type.kind != Kind::File && type.kind != Kind::FileContent)
      fail("only a file of the user's can stand for a string or an array");
    if (sample != kNone) return Value::of_int(sample);
    if (!accept(",")) return unchanged_file(api_, given_file_named(name));
    skip_space();
    if (!rest_.starts_with('"')) return edits(given_file_named(name));
    constexpr size_t kLongestName = 240;
    if (name.empty() || name == "." || name == ".." || name.size() > kLongestName ||
        name.find_first_of(std::string_view("/\0", 2)) != std::string::npos)
      fail("'{}' is not the name of a file, without a folder", name);
    return whole_file(name, string().text);
  }

  Value file(const Type& type) {
    expect("file");
    if (type.kind != Kind::File && type.kind != Kind::FileContent &&
        api_.front_end != FrontEnd::Headers)
      fail("a file can stand for a string or an array only in a library that has a C header");
    expect("(");
    Value content = file_content(type);
    expect(")");
    return content;
  }

  Value variable() {
    const std::string_view name = word();
    const auto found = variables_.find(name);
    if (found == variables_.end()) fail("'{}' is not defined", name);
    return Value::of_variable(found->second);
  }

  Value value(const Type& type) {
    if ((type.kind != Kind::Code || type.nullable) && accept_word("null")) return {};
    switch (type.kind) {
      case Kind::Bool:
        if (accept_word("true")) return Value::of_int(1);
        if (!accept_word("false")) fail_expecting("true or false");
        return Value::of_int(0);
      case Kind::Float:
        return Value::of_float(number<double>());
      case Kind::Code:
        return code(api_.code_sets[type.codes]);
      case Kind::Handle:
        return variable();
      case Kind::String:
        return peek_word() == "file" ? file(type) : string();
      case Kind::File:
      case Kind::FileContent:
        return file(type);
      case Kind::Pointer:
        return value(type.element());
      case Kind::Array:
        return peek_word() == "file" ? file(type) : items(type.element(), "[", "]");
      case Kind::Struct:
        expect("{");
        return Value::of_list(record(type.members, "}"));
      case Kind::Callback:
        expect("callback");
        return items(type.members.back().type, "(", ")");
      default:
        return Value::of_int(number<int64_t>());
    }
  }

  const Api& api_;
  std::string_view text_;
  std::string_view rest_;
  std::string_view name_;
  Scope scope_;
  std::map<std::string_view, int, std::less<>,
           ListAllocator<std::pair<const std::string_view, int>>>
      variables_;
};

}  // namespace

Program parse_program(const Api& api, std::string_view text, std::string_view name) {
  if (text.size() > kLargestProgram) {
    throw InputError("{}: larger than the limit of {} bytes", name, kLargestProgram);
  }
  return Parser(api, text, name).parse();
}

Program read_program(const Api& api, const fs::path& path) {
  return parse_program(api, read_text_file(path, kLargestProgram), path.string());
}

}  // namespace bindsan
