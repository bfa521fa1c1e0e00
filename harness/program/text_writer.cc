#include <fmt/format.h>

#include <iterator>
#include <utility>

#include "harness/program/file_value.h"
#include "harness/program/text.h"

namespace bindsan {
namespace {

class Writer {
 public:
  Writer(const Api& api, std::string start) : api_(api), text_(std::move(start)) {}

  std::string write(const Program& program) {
    text_.reserve(program.calls.size() * 100);
    for (const Call& call : program.calls) write_call(call);
    return std::move(text_);
  }

  std::string write(const Value& file) {
    write_file(file);
    return std::move(text_);
  }

 private:
  struct Name {
    int handle = kNone;
    int number = 0;
  };

  void write_call(const Call& call) {
    const Function& function = api_.functions[call.function];
    if (call.misuse) text_ += "misuse ";
    if (call.on_finalizer) text_ += "finalizer ";
    if (call.failing_allocation > 0) text_ += fmt::format("oom({}) ", call.failing_allocation);
    size_t named = call.results.size();
    while (named > 0 && call.results[named - 1] == kNone) --named;
    for (size_t i = 0; i < named; ++i) {
      define(call.results[i], function.handle_result(i)->handle);
      text_ += i + 1 < named ? ", " : " = ";
    }
    text_ += function.name;
    text_ += '(';
    write_record(function.params, call.args, /*with_names=*/false);
    text_ += ")\n";
  }

  void define(int variable, int handle) {
    if (variable == kNone) {
      text_ += '_';
      return;
    }
    if (variable >= std::ssize(names_)) names_.resize(variable + 1);
    int number = 0;
    for (const Name& other : names_) {
      if (other.handle != kNone &&
          api_.handles[other.handle].prefix == api_.handles[handle].prefix) {
        ++number;
      }
    }
    names_[variable] = {.handle = handle, .number = number};
    write_variable(variable);
  }

  void write_variable(int variable) {
    text_ += api_.handles[names_[variable].handle].prefix;
    write_integer(names_[variable].number);
  }

  void write_integer(int64_t number) {
    const fmt::format_int digits(number);
    text_.append(digits.data(), digits.size());
  }

  void write_record(const std::vector<Param>& params, const List<Value>& values, bool with_names) {
    bool is_first = true;
    for (size_t i = 0; i < values.size(); ++i) {
      if (params[i].source != Source::Program) continue;
      if (!std::exchange(is_first, false)) text_ += ", ";
      if (with_names) text_ += params[i].name + ": ";
      write_value(params[i].type, values[i]);
    }
  }

  void write_string(std::string_view string) {
    text_ += '"';
    for (const char c : string) {
      const auto byte = static_cast<unsigned char>(c);
      if (c == '"' || c == '\\' || c == '\n') {
        text_ += {'\\', c == '\n' ? 'n' : c};
      } else if (byte < ' ' || byte > '~') {
        constexpr std::string_view kDigits = "0123456789abcdef";
        text_ += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
      } else {
        text_ += c;
      }
    }
    text_ += '"';
  }

  void write_file(const Value& file) {
    const GivenFile* original = original_of(api_, file);
    text_ += "file(";
    write_string(original != nullptr ? original->stored_name : file_name(api_, file));
    if (original == nullptr) {
      text_ += ", ";
      write_string(file_bytes(api_, file));
    }
    for (const FileEdit& edit : edits_of(file)) {
      text_ += fmt::format(", {}, {}, ", edit.offset, edit.removed);
      write_string(edit.inserted);
    }
    text_ += ')';
  }

  void write_code(const std::string& name) {
    if (name == "null") return write_string(name);
    text_ += name;
  }

  void write_items(const Type& type, const List<Value>& items, char open, char close) {
    text_ += open;
    for (const Value& item : items) {
      if (&item != items.data()) text_ += ", ";
      write_value(type, item);
    }
    text_ += close;
  }

  void write_value(const Type& type, const Value& value) {
    if (value.is_null()) {
      text_ += "null";
      return;
    }
    if (value.tag == Value::Tag::File) return write_file(value);
    switch (type.kind) {
      case Kind::Bool:
        text_ += value.integer != 0 ? "true" : "false";
        break;
      case Kind::Float:
        fmt::format_to(std::back_inserter(text_), "{}", value.real);
        break;
      case Kind::Code:
        write_code(api_.code_sets[type.codes].codes[value.integer].name);
        break;
      case Kind::Handle:
        write_variable(value.variable());
        break;
      case Kind::String:
        write_string(value.text);
        break;
      case Kind::File:
      case Kind::FileContent:
        text_ += "file(" + api_.files.codes[value.integer].name + ")";
        break;
      case Kind::Pointer:
        write_value(type.element(), value);
        break;
      case Kind::Array:
        write_items(type.element(), value.items, '[', ']');
        break;
      case Kind::Struct:
        text_ += '{';
        write_record(type.members, value.items, /*with_names=*/true);
        text_ += '}';
        break;
      case Kind::Callback:
        text_ += "callback";
        write_items(type.members.back().type, value.items, '(', ')');
        break;
      default:
        write_integer(value.integer);
    }
  }

  const Api& api_;
  std::string text_;
  List<Name> names_;  // By variable.
};

}  // namespace

std::string format_program(const Api& api, const Program& program) {
  return Writer(api, std::string(kVersionLine)).write(program);
}

std::string format_file(const Api& api, const Value& file) { return Writer(api, "").write(file); }

std::string format_calls(const Api& api, const Program& program) {
  return Writer(api, "").write(program);
}

}  // namespace bindsan
