// Ever longer ends of the history are run until one shows the fault. That is cut down by delta
// debugging, first by whole programs and then, joined into one, by calls.
#include "harness/triage/history.h"

#include <algorithm>
#include <chrono>

#include "harness/program/scope.h"
#include "harness/program/text.h"
#include "harness/support/error.h"

namespace bindsan {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kLongestStep = std::chrono::seconds(2);

// Removes ever smaller pieces for as long as `still_shows` agrees, and time permits.
template <typename Items, typename StillShows>
Items cut_down(Items items, const StillShows& still_shows) {
  const Clock::time_point deadline = Clock::now() + kLongestStep;
  for (size_t piece = items.size() / 2; piece > 0; piece /= 2) {
    for (size_t start = 0; start < items.size() && piece < items.size();) {
      if (Clock::now() > deadline) return items;
      Items fewer = items;
      fewer.erase(fewer.begin() + start, fewer.begin() + std::min(start + piece, items.size()));
      if (still_shows(fewer)) {
        items = std::move(fewer);
      } else {
        start += piece;
      }
    }
  }
  return items;
}

// With the releases that the end of a program stands for.
Program with_releases(const Api& api, Program program) {
  Scope scope(api);
  for (const Call& call : program.calls) scope.apply(call);
  for (int variable = static_cast<int>(scope.variables().size()); variable-- > 0;) {
    if (!scope.is_live(variable)) continue;
    const int release = api.handles[scope.variables()[variable].handle].release;
    if (release == kNone) continue;
    Call call = call_on(api, release, variable);
    if (scope.check(call).empty()) scope.apply(program.calls.emplace_back(std::move(call)));
  }
  return program;
}

std::optional<Program> joined(const Api& api, const std::vector<Program>& programs) {
  Program whole;
  for (const Program& program : programs) {
    append(api, whole, &program == &programs.back() ? program : with_releases(api, program));
    if (std::cmp_greater(variable_count(whole), kMostVariables) ||
        whole.calls.size() > kLargestProgram / 100)
      return std::nullopt;
  }
  if (format_program(api, whole).size() > kLargestProgram) return std::nullopt;
  return whole;
}

}  // namespace

std::vector<Program> parse_history(const Api& api, std::string_view history) {
  std::vector<Program> programs;
  while (!history.empty()) {
    const size_t end = std::min(history.find(kVersionLine, 1), history.size());
    try {
      programs.push_back(parse_program(api, history.substr(0, end)));
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a wild write has damaged it.
    }
    history.remove_prefix(end);
  }
  return programs;
}

std::string_view latest_of(std::string_view history) {
  constexpr size_t kMostBytes = 2 * kLargestProgram;
  if (history.size() <= kMostBytes) return history;
  return history.substr(
      std::min(history.find(kVersionLine, history.size() - kMostBytes), history.size()));
}

std::optional<size_t> run_history(Runner& runner, std::span<const Program> programs,
                                  Request request, const IsWanted& is_wanted) {
  const uint32_t linger = std::exchange(request.linger_milliseconds, 0);
  runner.restart();
  for (size_t i = 0; i < programs.size(); ++i) {
    if (i + 1 == programs.size()) request.linger_milliseconds = linger;
    const Execution execution = runner.run(programs[i], request);
    if (execution.fault && is_wanted(*execution.fault)) return i + 1;
    if (execution.is_fatal) break;
  }
  return std::nullopt;
}

std::optional<Program> shortest_history(const Api& api, Runner& runner,
                                        std::vector<Program> history, const Request& request,
                                        const IsWanted& is_wanted) {
  // The search runs some programs several times, so the history is gone through more than once.
  constexpr size_t kMostPasses = 4;
  constexpr size_t kGrowth = 4;
  const Clock::time_point deadline = Clock::now() + kLongestStep;
  const auto shows = [&](std::vector<Program>& programs) {
    const std::optional<size_t> needed = run_history(runner, programs, request, is_wanted);
    if (needed) programs.resize(*needed);
    return needed.has_value();
  };
  std::vector<Program> end;
  for (size_t count = kGrowth; !history.empty(); count *= kGrowth) {
    end.clear();
    for (size_t i = count; i > 0; --i)
      end.push_back(history[history.size() - 1 - ((i - 1) % history.size())]);
    if (shows(end)) break;
    if (count >= kMostPasses * history.size() || Clock::now() > deadline) return std::nullopt;
  }
  // A fault that comes by chance does so after another number of programs each time.
  const bool is_timed = request.linger_milliseconds > 0;
  if (const size_t needed = end.size(); !shows(end) || (end.size() != needed && !is_timed))
    return std::nullopt;

  std::optional<Program> whole = joined(api, cut_down(std::move(end), shows));
  const auto calls_show = [&](List<Call>& calls) {
    std::vector<Program> one = {{.calls = calls}};
    repair(api, one.front());
    calls = one.front().calls;
    return !calls.empty() && shows(one);
  };
  if (!whole || !calls_show(whole->calls)) return std::nullopt;
  whole->calls = cut_down(std::move(whole->calls), calls_show);
  renumber(api, *whole);
  return whole;
}

}  // namespace bindsan
