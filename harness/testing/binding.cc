#include <algorithm>

#include "bindsan/testing.h"
#include "harness/report/terminal.h"
#include "harness/scan/scan.h"
#include "harness/support/error.h"
#include "harness/triage/triage.h"
#include "harness/worker/worker.h"

namespace bindsan {
namespace {

ProgramResult result_of(const Api& api, const Program& program, const Triage::Replay& replay) {
  ProgramResult result{.finished = !replay.execution.is_fatal};
  for (const CallTrace& call : replay.execution.trace) {
    result.calls.push_back({.succeeded = call.outcome == Outcome::Ok,
                            .was_skipped = call.outcome == Outcome::Skipped,
                            .error = call.error,
                            .numbers = call.numbers,
                            .strings = call.strings,
                            .handles = call.handles});
  }
  if (const std::optional<Observation>& finding = replay.observation) {
    result.finding = {.kind = finding->kind,
                      .function = finding->function,
                      .blame = name_of(finding->blame),
                      .summary = finding->summary};
    result.report = format_finding(*finding);
  } else {
    result.report = result.finished
                        ? format_trace(format_calls(api, program), replay.execution.trace)
                        : "the program takes too much time or memory to finish";
  }
  return result;
}

}  // namespace

struct Binding::Session {
  explicit Session(const Options& options)
      : target(scan_target({.sources = {.headers = options.headers,
                                        .include_folders = options.include_folders,
                                        .defines = options.defines},
                            .library = options.library,
                            .profile = options.profile,
                            .device = device_named(options.device)})),
        worker(target),
        triage(target.api(), target.headers(), store, worker) {
    worker.wait_until_ready();
  }

  ProgramResult run(const Program& program) {
    if (program.calls.empty()) throw InputError("the program has no calls");
    return result_of(target.api(), program, triage.replay(program));
  }

  PreparedTarget target;
  Worker worker;
  ObservationStore store;
  Triage triage;
};

Binding::Binding(Options options) : options_(std::move(options)) {}
Binding::Binding(Binding&& other) noexcept = default;
Binding::~Binding() = default;

Binding::Session& Binding::session() {
  if (!session_) session_ = std::make_unique<Session>(options_);
  return *session_;
}

ProgramResult Binding::run(std::string_view program) {
  return session().run(parse_program(session().target.api(), program));
}

ProgramResult Binding::run_file(const fs::path& path) {
  return session().run(read_program(session().target.api(), path));
}

std::vector<ProgramResult> Binding::run_failing_each_allocation(std::string_view text) {
  Session& running = session();
  const Api& api = running.target.api();
  Program program = parse_program(api, text);
  if (ProgramResult plain = running.run(program); plain.finding || !plain.finished) return {plain};

  // There can be thousands of runs, so they share a process, and only a fault gets a fresh one.
  std::vector<ProgramResult> results;
  for (uint32_t& failing = program.calls.back().failing_allocation = 1;; ++failing) {
    const Execution execution = running.worker.run(program, {.diagnoses = true, .leak_rounds = 1});
    const bool is_suspect = execution.fault || execution.is_fatal;
    if (!is_suspect && execution.trace.back().allocations < failing) return results;
    results.push_back(is_suspect ? running.run(program)
                                 : result_of(api, program, {.execution = execution}));
  }
}

}  // namespace bindsan
