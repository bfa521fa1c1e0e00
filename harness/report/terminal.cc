#include "harness/report/terminal.h"

#include <fmt/ranges.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "harness/report/output_folder.h"
#include "harness/support/text.h"
#include "harness/triage/diagnosis.h"

namespace bindsan {
namespace {

std::string format_frame(const Frame& frame) {
  const std::string module = fs::path(frame.module).filename();
  if (frame.symbol.empty()) return fmt::format("{}+{:#x}", module, frame.offset);
  const std::string place =
      frame.line == 0 ? module
                      : fmt::format("{}:{}", fs::path(frame.file).filename().string(), frame.line);
  return fmt::format("{} ({})", short_symbol(frame.symbol), place);
}

// The innermost frames say what went wrong, and the outermost which line of the binding led there.
std::string format_stack(const Stack& stack) {
  constexpr size_t kInnermost = 3;
  std::string text;
  for (size_t i = 0; i < stack.frames.size(); ++i) {
    if (i == kInnermost && i + 2 < stack.frames.size()) {
      text += fmt::format("  {:9}  ...\n", "");
      i = stack.frames.size() - 1;
    }
    text += fmt::format("  {:9}  {}\n", i == 0 ? stack.title : "", format_frame(stack.frames[i]));
  }
  return text;
}

std::string format_others(const std::set<std::string>& names) {
  constexpr size_t kShown = 3;
  const std::string more =
      names.size() > kShown ? fmt::format(" and {} more", names.size() - kShown) : "";
  return fmt::format("  {:9}  {}{}\n", "also via",
                     fmt::join(names | std::views::take(kShown), ", "), more);
}

std::string format_outputs(const CallTrace& call) {
  constexpr size_t kShown = 8;
  if (call.outcome == Outcome::Skipped) return "skipped";
  if (call.outcome == Outcome::Error) return call.error.empty() ? "error" : "error: " + call.error;
  std::string text = "ok";
  for (const double number : call.numbers | std::views::take(kShown))
    text += fmt::format(" {}", number);
  for (const std::string& string : call.strings | std::views::take(kShown))
    text += fmt::format(" {:?}", string);
  return std::max(call.numbers.size(), call.strings.size()) > kShown ? text + " ..." : text;
}

std::string format_doubts(const Function& function, const Param& param) {
  std::string text = param.doubt.empty() ? ""
                                         : fmt::format("unsure  {}, {}: {}\n", function.name,
                                                       param.name, param.doubt);
  for (const Param& member : param.type.members) text += format_doubts(function, member);
  return text;
}

std::string format_counts(const Stats& stats) {
  const auto rate =
      static_cast<size_t>(static_cast<double>(stats.calls) / std::max(stats.seconds, 0.001));
  return fmt::format("{} ({}/s), {} of {} functions called, {} succeeded",
                     counted(stats.calls, "call"), grouped(rate), grouped(stats.functions_called),
                     grouped(stats.functions_total), grouped(stats.functions_ok));
}

}  // namespace

std::string format_host_stack(const Stack& stack) {
  constexpr size_t kShown = 8;
  std::string text = fmt::format("  {:9}  {}\n", stack.title, stack.thread);
  for (const Frame& frame : stack.frames | std::views::take(kShown))
    text += fmt::format("  {:9}    {}\n", "", format_frame(frame));
  return printable(text);
}

std::string format_finding(const Finding& finding, const fs::path& out) {
  std::string text =
      fmt::format("{} in {}  [{}, {}]\n  {}\n  {:9}  {}{}\n", finding.kind, finding.function,
                  name_of(finding.blame), finding.id, finding.summary, "at", finding.file,
                  finding.line == 0 ? "" : fmt::format(":{}", finding.line));
  for (const Stack& stack : finding.stacks)
    text += stack.thread.empty() ? format_stack(stack) : format_host_stack(stack);
  if (!finding.other_functions.empty()) text += format_others(finding.other_functions);
  if (finding.reproductions < finding.attempts) {
    text += fmt::format("  {:9}  in {} of {} fresh processes\n", "shows", finding.reproductions,
                        finding.attempts);
  }
  if (finding.device != Device::Cpu)
    text += fmt::format("  {:9}  --device {}\n", "needs", name_of(finding.device));
  const FindingFiles files(finding);
  if (!finding.reproducer.empty() && !out.empty()) {
    text += fmt::format("  {:9}  {}\n", "in C++", (out / files.reproducer).string());
  }
  if (!finding.program.empty()) {
    text +=
        fmt::format("  {:9}  {}\n", "program", out.empty() ? "" : (out / files.program).string());
  }
  constexpr size_t kCallsShown = 40;
  const std::vector<std::string_view> lines = split(trim(finding.program), '\n');
  for (const std::string_view line : lines | std::views::drop(1) | std::views::take(kCallsShown)) {
    text += fmt::format("    {}\n", line);
  }
  if (lines.size() > kCallsShown + 1)
    text += fmt::format("    and {}\n", counted(lines.size() - kCallsShown - 1, "more call"));
  return printable(text);
}

std::string format_run(const Stats& stats) {
  return fmt::format("{:.1f} s, {}, {}", stats.seconds, counted(stats.programs, "program"),
                     format_counts(stats));
}

std::string format_verdict(const Report& report) {
  std::map<std::pair<Blame, std::string>, size_t> counts;
  size_t accepted = 0;
  for (const Finding& finding : report.findings) {
    ++(finding.is_accepted ? accepted : counts[{finding.blame, finding.kind}]);
  }
  std::string text;
  for (const Finding& finding : report.fixed) {
    text += fmt::format("fixed: {} in {}  [{}]\n", finding.kind, finding.function, finding.id);
  }
  const size_t news = report.findings.size() - accepted;
  text += accepted == 0 ? counted(news, "finding") + "\n"
                        : fmt::format("{}, and {} in the baseline\n", counted(news, "new finding"),
                                      grouped(accepted));
  for (const auto& [group, count] : counts) {
    text += fmt::format("{:6}  {} ({})\n", count, group.second, name_of(group.first));
  }
  if (report.stats.unconfirmed > 0) {
    text += fmt::format("Not confirmed in a fresh process, and so not reported: {}\n",
                        counted(report.stats.unconfirmed, "fault"));
  }
  return printable(text);
}

std::string format_trace(std::string_view calls, const std::vector<CallTrace>& trace) {
  std::string text;
  const std::vector<std::string_view> lines = split(trim(calls), '\n');
  for (size_t i = 0; i < std::min(lines.size(), trace.size()); ++i) {
    text += fmt::format("  {}  # {}\n", lines[i], format_outputs(trace[i]));
  }
  return printable(text);
}

std::string format_model(const Api& api) {
  std::string called;
  std::string skipped;
  std::string doubts;
  size_t callable = 0;
  for (const Function& function : api.functions) {
    if (!function.is_callable()) {
      skipped += fmt::format("skip  {}: {}\n", function.name, function.skip_reason);
      continue;
    }
    std::vector<std::string_view> names;
    for (const Param& param : function.params) {
      if (param.source == Source::Program) names.emplace_back(param.name);
      doubts += format_doubts(function, param);
    }
    doubts += format_doubts(function, function.result);
    called += fmt::format("call  {}({})\n", function.name, fmt::join(names, ", "));
    ++callable;
  }
  const size_t available = api.available_functions();
  return printable(
      fmt::format("{}{}{}{} declared and exported: {} will be called, {} skipped. {} declared but "
                  "not exported.\n",
                  called, doubts, skipped, counted(available, "function"), grouped(callable),
                  grouped(available - callable), grouped(api.functions.size() - available)));
}

ProgressLine::ProgressLine(std::FILE* stream)
    : stream_(stream), is_terminal_(isatty(fileno(stream)) != 0) {}

void ProgressLine::clear() {
  if (is_terminal_) fmt::print(stream_, "\r\x1b[K");
}

void ProgressLine::note(const std::string& line) {
  clear();
  fmt::print(stream_, "{}\n", printable(line));
}

void ProgressLine::update(const Stats& stats, size_t findings) {
  constexpr double kLogSeconds = 10;
  std::string line = fmt::format("{:.0f} s, {}, {}", stats.seconds, counted(findings, "finding"),
                                 format_counts(stats));
  if (is_terminal_) {
    // A line that wraps could not be erased.
    winsize size{};
    if (ioctl(fileno(stream_), TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
      line = line.substr(0, size.ws_col - 1);
    clear();
    fmt::print(stream_, "{}", line);
    std::fflush(stream_);
  } else if (stats.seconds >= next_log_seconds_ + kLogSeconds) {
    next_log_seconds_ += kLogSeconds;
    note(line);
  }
}

}  // namespace bindsan
