#include "harness/campaign/shared_replay.h"

#include <algorithm>
#include <deque>

#include "harness/triage/attribution.h"
#include "harness/triage/history.h"

namespace bindsan {
namespace {

// What is left of a batch is sent again after each program that stops it.
constexpr size_t kMostPrograms = 64;
constexpr size_t kMostBytes = size_t{256} << 10;

std::pair<std::string, std::string> texts_of(const Api& api, const Program& program) {
  const bool can_compare = std::ranges::none_of(program.calls, &Call::misuse);
  const int calls = static_cast<int>(program.calls.size());
  return {format_program(api, program),
          can_compare ? format_program(api, with_reads(api, program, calls)) : ""};
}

}  // namespace

SharedReplay replay_in_shared_processes(const Api& api, Worker& worker,
                                        const std::vector<const Program*>& programs) {
  SharedReplay replay{.has_passed = std::vector<bool>(programs.size())};
  Task task{.kind = Task::Kind::Screen,
            .request = {.linger_milliseconds = thorough_request().linger_milliseconds}};
  std::deque<size_t> indices;  // Of the task's programs.
  for (size_t next = 0;;) {
    size_t bytes = 0;
    for (const auto& [text, with_reads] : task.programs) bytes += text.size();
    for (; next < programs.size() && indices.size() < kMostPrograms && bytes < kMostBytes; ++next) {
      if (programs[next] == nullptr) continue;
      bytes += task.programs.emplace_back(texts_of(api, *programs[next])).first.size();
      indices.push_back(next);
    }
    if (indices.empty()) return replay;
    if (worker.is_worn()) worker.restart();
    size_t passed = 0;
    const Execution execution = worker.screen(task, passed);
    std::ranges::copy(execution.calls, std::back_inserter(replay.calls));
    for (size_t i = 0; i < passed; ++i) replay.has_passed[indices[i]] = true;
    // A thread of the library may crash after the last.
    const size_t last = std::min(passed, indices.size() - 1);
    if (execution.fault) {
      replay.faults[indices[last]] = {
          .evidence = {worker.last_program(), *execution.fault, execution.is_fatal},
          .history = std::string(latest_of(worker.history()))};
    }
    indices.erase(indices.begin(), indices.begin() + static_cast<ptrdiff_t>(last) + 1);
    task.programs.erase(task.programs.begin(),
                        task.programs.begin() + static_cast<ptrdiff_t>(last) + 1);
  }
}

}  // namespace bindsan
