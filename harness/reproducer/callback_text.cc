#include "harness/reproducer/callback_text.h"

#include <fmt/ranges.h>

#include <span>

#include "harness/reproducer/stated_call.h"

namespace bindsan {
namespace {

using Lines = std::vector<std::string>;

std::span<const Param> parameters_of(const Type& callback) {
  return std::span(callback.members).first(callback.members.size() - 1);
}

// A list of handles that the host releases at the end, as its finalizer would.
std::string finalized_list(ReproducerSource& source, const Type& type) {
  std::string name = source.name_for("to_finalize");
  source.line("static std::vector<{}> {};", writable(type), name);
  source.finalized_lists.emplace_back(name, type.handle);
  return name;
}

Lines allocator_body(ReproducerSource& source, const Type& type, CallbackText& text) {
  const std::string element = writable(type.members.back().type.element());
  text.results = source.name_for("allocated");
  source.line("static std::vector<{}> {};", element, text.results);
  source.line("{}.clear();", text.results);
  std::string count;
  for (const Param& param : parameters_of(type)) {
    if (param.type.kind == Kind::Int) count = param.name;
  }
  Lines lines = {fmt::format("{} = std::vector<{}>({});", text.results, element, count)};
  if (source.is_kind(kinds::kUnwrittenOutput) && !type.nullable) {
    lines.push_back(
        fmt::format("for (auto& slot : {}) std::memset(&slot, 0xa5, sizeof slot);", text.results));
  }
  lines.push_back(fmt::format("return {}.data();", text.results));
  return lines;
}

Lines deleter_body(ReproducerSource& source, CallbackText& text, Lines lines) {
  if (!source.is_kind(kinds::kDeleterMissed) && !source.is_kind(kinds::kDeleterRepeated))
    return lines;
  text.results = source.name_for("deletions");
  source.line("static int {} = 0;", text.results);
  lines.push_back("++" + text.results + ";");
  return lines;
}

Lines hook_body(ReproducerSource& source, const Type& type, const std::string& captured) {
  Lines lines;
  for (const Param& param : parameters_of(type)) {
    if (param.type.kind == Kind::Handle && param.type.ownership == Ownership::Owned) {
      lines.push_back(
          fmt::format("{}.push_back({});", finalized_list(source, param.type), param.name));
    }
  }
  const Param& returned = type.members.back();
  if (returned.type.kind == Kind::Void) return lines;
  if (returned.type.kind != Kind::Handle) {
    const int64_t fixed =
        StatedCall(source.api, source.setting.files, {}, {}).fixed_value(returned).value_or(0);
    lines.push_back(fmt::format("return ({}){};", writable(returned.type), fixed));
    return lines;
  }
  const int copy = source.api.handles[returned.type.handle].copy;
  std::string original =
      captured.empty() ? type.members[echoed_param(type)].name : source.name_for("answer");
  if (!captured.empty()) {
    const std::string list = finalized_list(source, returned.type);
    source.line("static {} {};", writable(returned.type), original);
    source.line("{}.push_back({} = {});", list, original, source.call_on(copy, captured));
  }
  const std::string result = source.call_on(copy, original);
  const bool stays_ours = returned.type.ownership == Ownership::Borrowed;
  lines.push_back(fmt::format("return {};", stays_ours ? finalized_list(source, returned.type) +
                                                             ".emplace_back(" + result + ")"
                                                       : result));
  return lines;
}

}  // namespace

CallbackText write_callback(ReproducerSource& source, const Param& param,
                            const std::string& captured, const Lines& on_delete) {
  const Type& type = param.type;
  CallbackText text{.name = source.name_for(param.name)};
  Lines lines;
  if (type.callback == CallbackKind::Allocator) lines = allocator_body(source, type, text);
  if (type.callback == CallbackKind::Deleter) lines = deleter_body(source, text, on_delete);
  if (type.callback == CallbackKind::Hook) lines = hook_body(source, type, captured);

  const bool expires = type.lifetime.until == Lifetime::Until::Return ||
                       type.lifetime.until == Lifetime::Until::Deleter;
  if (source.is_kind(kinds::kLateCallback) && type.callback != CallbackKind::Deleter && expires) {
    const std::string flag = source.name_for("is_collected");
    source.use(Helper::Expect);
    source.line("static bool {} = false;", flag);
    lines.insert(lines.begin(),
                 fmt::format("expect(!{}, \"the callback is called too late\");", flag));
    text.expiry = flag + " = true;";
  }
  if (source.finding.out_of_memory && type.callback != CallbackKind::Deleter) {
    lines.insert(lines.begin(), "const HostAllocates exempt;");
  }
  Lines parameters;
  for (const Param& parameter : parameters_of(type))
    parameters.push_back(writable(parameter.type) + " " + parameter.name);
  if (lines.empty()) {
    source.line("const auto {} = []({}) {{}};", text.name, fmt::join(parameters, ", "));
    return text;
  }
  source.line("const auto {} = []({}) {{", text.name, fmt::join(parameters, ", "));
  for (const std::string& line : lines) source.line("  {}", line);
  source.line("}};");
  return text;
}

}  // namespace bindsan
