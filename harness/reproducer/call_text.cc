#include "harness/reproducer/call_text.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/program/scope.h"
#include "harness/reproducer/argument_text.h"

namespace bindsan {
namespace {

// Does with the results of a successful call what a host would: names, reads and releases them.
class ResultText {
 public:
  ResultText(ReproducerSource& source, ArgumentText& arguments,
             const std::vector<std::string>& argument_texts, const Call& call,
             std::vector<std::string>& variables)
      : source_(source),
        arguments_(arguments),
        argument_texts_(argument_texts),
        call_(call),
        function_(source.api.functions[call.function]),
        variables_(variables) {}

  void write(const std::string& returned) {
    if (!returned.empty()) output(function_.result.type, returned);
    for (size_t i = 0; i < function_.params.size(); ++i) {
      const Param& param = function_.params[i];
      const Type& type = param.type;
      const std::string& local = arguments_.local(i);
      if (param.source == Source::Harness && type.callback == CallbackKind::Allocator) {
        list(type.members.back().type, local, local + ".size()", !type.nullable);
      } else if (param.source == Source::Output && type.kind == Kind::Array) {
        list(type, local, arguments_.count_of(type), false);
      } else if (param.source == Source::Output) {
        if (!type.nullable) expect_written(local);
        output(type.element(), local);
      }
    }
  }

 private:
  void expect_written(const std::string& name) {
    if (!source_.is_kind(kinds::kUnwrittenOutput)) return;
    source_.use(Helper::Expect);
    source_.line(
        R"(expect(std::memcmp(&{0}, "\xa5\xa5\xa5\xa5\xa5\xa5\xa5\xa5", sizeof {0} < 8 ? sizeof {0} : 8) != 0, "an output is not written");)",
        name);
  }

  int variable_at(size_t result) const {
    return result < call_.results.size() ? call_.results[result] : kNone;
  }

  void name(int variable, const std::string& value) {
    if (variables_[variable] != value)
      source_.line("const auto {} = {};", variables_[variable], value);
    source_.line("if (!{}) return;", variables_[variable]);
  }

  void output(const Type& type, const std::string& value) {
    if (type.kind == Kind::Handle) {
      const int variable = variable_at(singles_++);
      return variable != kNone ? name(variable, value) : discard(type, value);
    }
    if (type.within && source_.is_kind(kinds::kBufferOverflow)) {
      source_.use(Helper::Expect);
      source_.line(
          R"(expect(uintptr_t({}) - uintptr_t({}) < size_t({}), "the pointer lies outside its block");)",
          value, arguments_.expression(*type.within),
          arguments_.expression(type.length.expression));
    }
    if (type.kind != Kind::Array) return discard(type, value);
    std::string count = arguments_.count_of(type);
    if (type.length.from == Length::From::Terminator) {
      count = source_.name_for("count");
      source_.line("size_t {} = 0;", count);
      source_.line("while ({0} && {0}[{1}]) ++{1};", value, count);
    }
    list(type, value, count, false);
    give_back(type.release, value);
  }

  void list(const Type& array, const std::string& elements, const std::string& count,
            bool is_prefilled) {
    // Of a struct, the host takes only the handle.
    const auto field = std::ranges::find(array.element().members, Kind::Handle,
                                         [](const Param& member) { return member.type.kind; });
    const bool is_in_struct =
        array.element().kind == Kind::Struct && field != array.element().members.end();
    const Type& element = is_in_struct ? field->type : array.element();
    const auto at = [&](const auto& index) {
      if (!is_in_struct) return fmt::format("{}[{}]", elements, index);
      return fmt::format("({}){}[{}].{}", handle_spelling(source_.api, element.handle), elements,
                         index, field->name);
    };
    if (element.kind != Kind::Handle && element.kind != Kind::String) {
      if (array.length.from == Length::From::Allocator || !source_.finding.is_in_result) return;
      source_.use(Helper::Read);
      return source_.line("read_all({}, {} * {});", elements, count,
                          arguments_.element_size(array));
    }
    std::vector<size_t> named;
    for (size_t i = function_.single_results.size();
         element.kind == Kind::Handle && i < call_.results.size(); ++i) {
      if (call_.results[i] == kNone) continue;
      named.push_back(i - function_.single_results.size());
      name(call_.results[i],
           fmt::format("{} < {} ? {} : nullptr", named.back(), count, at(named.back())));
    }
    const std::string skips =
        named.empty() ? "" : fmt::format("i != {}", fmt::join(named, " && i != "));
    source_.open(fmt::format("for (size_t i = 0; i < size_t({}); ++i)", count));
    if (is_prefilled) expect_written(elements + "[i]");
    discard(element, at("i"), skips);
    source_.close();
  }

  void discard(const Type& type, const std::string& value, const std::string& condition = "") {
    source_.open("if (" + value + (condition.empty() ? "" : " && " + condition) + ")");
    if (type.kind == Kind::Handle && type.ownership == Ownership::Owned)
      write_release(source_, type.handle, value);
    if (type.kind == Kind::String && source_.finding.is_in_result) {
      source_.use(Helper::Read);
      source_.line("read_all({0}, std::strlen({0}) + 1);", value);
    }
    if (type.kind == Kind::String || type.kind == Kind::Address) give_back(type.release, value);
    source_.close();
  }

  void give_back(const MemoryRelease& how, const std::string& pointer) {
    const std::string statement = source_.release_statement(
        how, pointer, how.allocator == kNone ? "" : argument_texts_[how.allocator]);
    if (!statement.empty()) source_.line("{}", statement);
  }

  ReproducerSource& source_;
  ArgumentText& arguments_;
  const std::vector<std::string>& argument_texts_;
  const Call& call_;
  const Function& function_;
  std::vector<std::string>& variables_;
  size_t singles_ = 0;
};

class ProgramText {
 public:
  ProgramText(ReproducerSource& source, const Program& program)
      : source_(source), api_(source.api), scope_(source.api), variables_(variable_count(program)) {
    for (const Call& call : program.calls) {
      source_.blank_line();
      if (!is_possible(call)) {
        source_.line("// No correct host could make this call of {}.",
                     api_.functions[call.function].name);
        continue;
      }
      write(call);
      scope_.apply(call);
    }
    source_.blank_line();
    for (int variable = static_cast<int>(variables_.size()); variable-- > 0;) {
      if (!scope_.is_live(variable) || !scope_.variables()[variable].is_owned) continue;
      write_release(source_, scope_.variables()[variable].handle, variables_[variable]);
    }
    for (const auto& [list, handle] : source_.finalized_lists) {
      source_.open("for (const auto handle : " + list + ")");
      write_release(source_, handle, "handle");
      source_.close();
      source_.line("{}.clear();", list);
    }
    for (const std::string& line : source_.closing_lines) source_.line("{}", line);
  }

 private:
  StatedCall plan_of(const Call& call) const {
    return {api_, source_.setting.files, api_.functions[call.function].params, call.args};
  }

  bool is_possible(const Call& call) const {
    bool has_handles = true;
    walk_arguments(api_, call, [&](const Type& /*type*/, const Value& value) {
      if (value.tag == Value::Tag::Variable && !scope_.is_defined(value.variable()))
        has_handles = false;
    });
    const std::optional<Expression>& precondition = api_.functions[call.function].precondition;
    return has_handles &&
           plan_of(call).is_possible(precondition && !call.misuse ? &*precondition : nullptr);
  }

  void write(const Call& call) {
    const Function& function = api_.functions[call.function];
    for (size_t i = 0; i < call.results.size(); ++i) {
      if (call.results[i] == kNone) continue;
      const std::string& prefix = api_.handles[function.handle_result(i)->handle].prefix;
      variables_[call.results[i]] = source_.name_for(prefix + std::to_string(counts_[prefix]++));
    }
    if (call.misuse) source_.line("// This handle is released, null or of another type.");
    if (function.releases != kNone && !call.misuse) {
      return write_release(source_, function.releases, variables_[variables_of(api_, call).front()],
                           call.on_finalizer);
    }
    ArgumentText arguments(source_, variables_, plan_of(call), call.misuse);
    const std::vector<std::string> texts = arguments.write();
    const std::string returned = write_invocation(
        call, fmt::format("{}({})", source_.callee(call.function), fmt::join(texts, ", ")));
    for (const std::string& line : arguments.after_call()) source_.line("{}", line);
    if (source_.is_kind(kinds::kSharedErrorState)) expect_no_error_elsewhere();

    std::string failed = failure_test(function, arguments, returned);
    failed = expect_deleters(function, arguments, failed);
    const bool is_needed =
        std::ranges::any_of(call.results, [](int result) { return result != kNone; });
    if (is_needed && !failed.empty()) source_.line("if ({}) return;", failed);
    if (!is_needed && !failed.empty()) source_.open("if (!" + failed + ")");
    ResultText(source_, arguments, texts, call, variables_)
        .write(function.result.source == Source::Error ? "" : returned);
    if (!is_needed && !failed.empty()) source_.close(failed.starts_with("failed(") ? failed : "");
  }

  // Returns the variable that holds what the function returns, if that is of any use.
  std::string write_invocation(const Call& call, const std::string& invocation) {
    const Function& function = api_.functions[call.function];
    if (call.on_finalizer) {
      source_.line("std::thread([&] {{ (void){}; }}).join();", invocation);
      return "";
    }
    std::string returned;
    if (function.result.source == Source::Error) {
      returned = source_.name_for("status");
    } else if (function.result.type.kind >= Kind::Handle || function.failure) {
      const bool is_named = function.result.type.kind == Kind::Handle && !call.results.empty() &&
                            call.results.front() != kNone;
      returned = is_named ? variables_[call.results.front()] : source_.name_for("result");
    }
    if (call.failing_allocation > 0) {
      source_.use(Helper::FailingAllocation);
      source_.line("allocations_left = has_enough_memory ? 0 : {};", call.failing_allocation);
    }
    source_.line("{}{};", returned.empty() ? "" : "const auto " + returned + " = ", invocation);
    if (call.failing_allocation > 0) source_.line("allocations_left = 0;");
    return returned;
  }

  std::string failure_test(const Function& function, const ArgumentText& arguments,
                           const std::string& returned) {
    std::optional<std::string> error;
    if (api_.errors.poll != kNone) error = "";
    if (function.result.source == Source::Error && !returned.empty()) error = returned;
    for (size_t i = 0; i < function.params.size(); ++i) {
      if (function.params[i].source == Source::Error) error = arguments.local(i);
      if (function.params[i].source == Source::Status) return status_test(arguments.local(i));
    }
    if (error) source_.use(Helper::Error);
    if (error) return "failed(" + *error + ")";
    if (!function.failure || returned.empty()) return "";
    std::string flag = source_.name_for("has_failed");
    source_.line("[[maybe_unused]] const bool {} = (int64_t){} == {};", flag, returned,
                 *function.failure);
    return flag;
  }

  // The status object is released here, whether or not its verdict is needed.
  std::string status_test(const std::string& status) {
    const ErrorChannel& channel = api_.errors;
    std::string flag = source_.name_for("has_failed");
    source_.line("[[maybe_unused]] const bool {} = {}({}) != {};", flag,
                 source_.callee(channel.code), status, channel.success);
    const std::string release = source_.release_statement(channel.release, status);
    if (!release.empty()) source_.line("{}", release);
    return flag;
  }

  // Returns what now stands for `failed`.
  std::string expect_deleters(const Function& function, const ArgumentText& arguments,
                              std::string failed) {
    for (size_t i = 0; i < function.params.size(); ++i) {
      const Type& type = function.params[i].type;
      if (type.callback != CallbackKind::Deleter || arguments.local(i).empty()) continue;
      const std::string flag = source_.name_for("has_failed");
      source_.use(Helper::Expect);
      source_.line("const bool {} = {};", flag, failed.empty() ? "false" : failed);
      failed = flag;
      std::string right = arguments.local(i) + " == 1";
      if (type.on_error != DeleterOnError::Runs) {
        right = fmt::format("{} ? {} <= {} : {}", flag, arguments.local(i),
                            type.on_error == DeleterOnError::Never ? 0 : 1, right);
      }
      source_.closing_lines.push_back(
          fmt::format("expect({}, \"the deleter has not run as often as it should\");", right));
    }
    return failed;
  }

  void expect_no_error_elsewhere() {
    const int function = api_.errors.poll != kNone ? api_.errors.poll : api_.errors.message;
    source_.use(Helper::Expect);
    source_.line("std::thread([] {{");
    source_.line("  const char* error = {}();", source_.callee(function));
    source_.line(
        R"(  expect(error == nullptr || *error == '\0', "another thread sees the error");)");
    source_.line("}}).join();");
  }

  ReproducerSource& source_;
  const Api& api_;
  Scope scope_;
  std::vector<std::string> variables_;
  std::map<std::string, int> counts_;
};

}  // namespace

void write_release(ReproducerSource& source, int handle, const std::string& value,
                   bool on_finalizer) {
  const int release = source.api.handles[handle].release;
  if (release == kNone) return;
  const bool returns_error = source.api.functions[release].result.source == Source::Error;
  std::string statement = source.call_on(release, value) + ";";
  // A binding that checks its handles does not crash on one that it never gave away.
  if ((source.is_kind(kinds::kDoubleOwnership) || source.is_kind(kinds::kBorrowedHandle)) &&
      (returns_error || source.api.errors.poll != kNone)) {
    source.use(Helper::Expect);
    source.use(Helper::Error);
    const std::string test = returns_error ? "failed(" + source.call_on(release, value) + ")"
                                           : "(" + source.call_on(release, value) + ", failed())";
    statement = fmt::format("expect(!{}, \"the handle cannot be released\");", test);
  }
  if (on_finalizer) statement = "std::thread([&] { " + statement + " }).join();  // The finalizer.";
  source.line("{}", statement);
}

void write_calls(ReproducerSource& source, const Program& program) {
  const ProgramText text(source, program);
}

}  // namespace bindsan
