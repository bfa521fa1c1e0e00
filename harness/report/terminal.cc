#include "harness/report/terminal.h"

#include <fmt/ranges.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <span>

#include "harness/api/blockers.h"
#include "harness/report/output_folder.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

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

std::string format_names(const std::set<std::string>& names, size_t shown) {
  const std::string more =
      names.size() > shown ? fmt::format(" and {} more", grouped(names.size() - shown)) : "";
  return fmt::format("{}{}", fmt::join(names | std::views::take(shown), ", "), more);
}

std::string format_field(std::string_view name, std::string_view text) {
  return text.empty() ? "" : fmt::format("  {:9}  {}\n", name, text);
}

std::string format_line(const fs::path& file, uint32_t line) {
  return file.string() + (line == 0 ? "" : fmt::format(":{}", line));
}

// In one line, without its end.
std::string format_headline(const Finding& finding) {
  const Observation& lead = finding.lead();
  const size_t others = finding.other_functions().size();
  return fmt::format("{:6}  {} in {}{}  {}  [{}]", name_of(lead.severity()), lead.kind,
                     lead.function, others > 0 ? fmt::format(" and {} more", grouped(others)) : "",
                     format_line(fs::path(lead.file).filename(), lead.line), lead.id);
}

std::string format_headlines(std::string_view title, std::span<const Finding> findings,
                             size_t shown) {
  if (findings.empty()) return "";
  std::string text = fmt::format("\n{}\n", title);
  for (const Finding& finding : findings | std::views::take(shown))
    text += "  " + format_headline(finding) + "\n";
  return findings.size() > shown
             ? text + fmt::format("  and {} more\n", grouped(findings.size() - shown))
             : text;
}

std::string format_questions(std::span<const Finding> questions, size_t shown) {
  std::string text =
      questions.empty() ? "" : "\nQuestions, which rest on a guess about the contract:\n";
  for (const Finding& question : questions | std::views::take(shown)) {
    const Observation& lead = question.lead();
    text +=
        fmt::format("  {} in {}  [{}]: {}\n    If this rule is true, add it to the profile: {}\n",
                    lead.kind, lead.function, lead.id, lead.guess, lead.settling_rule);
  }
  return questions.size() > shown ? text + fmt::format("  and {} more\n", questions.size() - shown)
                                  : text;
}

std::string format_refusals(const std::vector<Refusal>& refusals, size_t shown) {
  constexpr size_t kLongest = 160;
  std::string text = refusals.empty()
                         ? ""
                         : "\nRefusals, where the library prints an error and ends the process:\n";
  for (const Refusal& refusal : refusals | std::views::take(shown)) {
    text += fmt::format("  {}  {}  {}\n", refusal.function,
                        format_line(fs::path(refusal.file).filename(), refusal.line),
                        refusal.message.substr(0, kLongest));
  }
  return refusals.size() > shown
             ? text + fmt::format("  and {} more\n", grouped(refusals.size() - shown))
             : text;
}

std::string format_rarity(const Observation& observation) {
  if (observation.reproductions == observation.attempts) return "";
  return fmt::format("{} in this run, and again in {} of {} fresh processes",
                     counted(observation.times_seen, "time"), observation.reproductions,
                     observation.attempts);
}

std::string format_outputs(const CallTrace& call) {
  return format_result(call) + (call.error.empty() ? "" : ": " + call.error);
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

std::string format_frame(const Frame& frame) {
  const std::string module = fs::path(frame.module).filename();
  if (frame.symbol.empty()) return fmt::format("{}+{:#x}", module, frame.offset);
  const std::string place =
      frame.line == 0 ? module
                      : fmt::format("{}:{}", fs::path(frame.file).filename().string(), frame.line);
  return fmt::format("{} ({})", short_symbol(frame.symbol), place);
}

std::string format_brief_finding(const Observation& observation) {
  return printable(fmt::format("{} in {}  [{}]  {}", observation.kind, observation.function,
                               observation.id, observation.summary));
}

std::string format_finding(const Observation& observation, const fs::path& out) {
  return format_finding(Finding{{&observation}}, out);
}

std::string format_finding(const Finding& finding, const fs::path& out) {
  const Observation& lead = finding.lead();
  std::string text =
      fmt::format("{} in {}  [{}, {}, {}]\n  {}\n", lead.kind, lead.function, name_of(lead.blame),
                  name_of(lead.severity()), lead.id, lead.summary);
  text += format_field("at", format_line(lead.file, lead.line)) + format_field("", lead.source) +
          format_field("host", lead.host_signature) +
          format_field("header", lead.native_signature) + format_field("test", lead.test) +
          format_field("fix", lead.advice());
  for (const Stack& stack : lead.stacks)
    text += stack.thread.empty() ? format_stack(stack) : format_host_stack(stack);
  text += format_field("also via", format_names(finding.other_functions(), 3));
  text += format_field("reached by",
                       lead.is_uncalled ? "nothing in the host" : format_names(lead.reached_by, 4));
  text += format_field("seen", format_rarity(lead));
  if (lead.device != Device::Cpu)
    text += format_field("needs", fmt::format("--device {}", name_of(lead.device)));
  for (const auto& [name, attachment] : {std::pair("in C++", kReproducerFile),
                                         {"in Python", kHostReproducerFile},
                                         {"in C#", kCSharpFile},
                                         {"report", kLogFile},
                                         {"before it", kHistoryFile},
                                         {"program", kProgramFile}}) {
    if (!out.empty() && attachment.is_saved_for(lead))
      text += format_field(name, (out / attachment.path_for(lead)).string());
  }
  constexpr size_t kCallsShown = 12;
  const std::vector<std::string_view> lines = split(trim(lead.program), '\n');
  for (const std::string_view line : lines | std::views::drop(1) | std::views::take(kCallsShown)) {
    text += fmt::format("    {}\n", line);
  }
  if (lines.size() > kCallsShown + 1)
    text += fmt::format("    and {}\n", counted(lines.size() - kCallsShown - 1, "more call"));
  return printable(text);
}

std::string format_run(const Stats& stats) {
  constexpr size_t kNamesShown = 8;
  std::string text = fmt::format("{:.1f} s, {}, {}", stats.seconds,
                                 counted(stats.programs, "program"), format_counts(stats));
  if (stats.functions_skipped > 0)
    text += fmt::format(", {} skipped ('bindsan scan' says why)", grouped(stats.functions_skipped));
  std::set<std::string> untested = stats.changed;
  std::erase_if(untested, [&](const std::string& name) { return stats.succeeded.contains(name); });
  if (!stats.changed.empty())
    text += "\nChanged since the base: " + format_names(stats.changed, kNamesShown);
  if (!untested.empty())
    text += "\nChanged, and never succeeded: " + format_names(untested, kNamesShown);
  return text;
}

std::string format_report(const Report& report, const fs::path& out, std::string_view counts) {
  constexpr size_t kInFull = 5;
  constexpr size_t kInOneLine = 15;
  constexpr size_t kShownApart = 5;
  constexpr size_t kToFixFirst = 3;
  const std::vector<Finding> findings = findings_of(report.observations);
  const auto those = [&](Status status) -> std::span<const Finding> {
    return std::ranges::equal_range(findings, status, {},
                                    [](const Finding& f) { return f.lead().status; });
  };
  const std::span<const Finding> news = those(Status::New);
  const size_t accepted = those(Status::Accepted).size();
  const size_t old = those(Status::Old).size();

  std::string text;
  for (const Finding& finding : news | std::views::take(kInFull))
    text += "\n" + format_finding(finding, out);
  text += format_headlines("Also new:", news.subspan(std::min(news.size(), kInFull)), kInOneLine);
  text += format_headlines("Old, since the base library has them too:", those(Status::Old),
                           kShownApart);
  text += format_questions(those(Status::Question), kShownApart) +
          format_refusals(report.refusals, kShownApart);
  text += fmt::format("\n{}\n", counts);
  for (const Observation& gone : report.fixed | std::views::take(kInOneLine))
    text += fmt::format("fixed: {} in {}  [{}]\n", gone.kind, gone.function, gone.id);
  if (report.fixed.size() > kInOneLine)
    text += fmt::format("fixed: {} more\n", grouped(report.fixed.size() - kInOneLine));

  text += counted(news.size(), accepted + old == 0 ? "finding" : "new finding");
  std::map<Severity, size_t> severities;
  for (const Finding& finding : news) ++severities[finding.lead().severity()];
  std::vector<std::string> parts;
  parts.reserve(severities.size());
  for (const auto& [severity, count] : severities)
    parts.push_back(fmt::format("{} {}", count, name_of(severity)));
  if (news.size() > 1) text += fmt::format(" ({})", fmt::join(parts, ", "));
  if (accepted > 0) text += fmt::format(", and {} in the baseline", grouped(accepted));
  if (const size_t questions = those(Status::Question).size())
    text += ", and " + counted(questions, "question");
  if (old > 0) text += fmt::format(", and {} old", grouped(old));
  text += fmt::format("\nReport: {} and {}\n", (out / kReportFile).string(),
                      (out / kPageFile).string());

  if (!news.empty()) text += "\nFix first:\n";
  for (const Finding& finding : news | std::views::take(kToFixFirst)) {
    text +=
        fmt::format("  {}\n  {:6}  {}\n", format_headline(finding), "", finding.lead().advice());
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
    if (function.builtin != Builtin::None) continue;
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
                  called, doubts, skipped + format_blockers(api), counted(available, "function"),
                  grouped(callable), grouped(available - callable),
                  grouped(std::ranges::count(api.functions, false, &Function::is_available))));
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
