#include <chrono>

#include "harness/api/given_files.h"
#include "harness/campaign/questions.h"
#include "harness/campaign/shared_replay.h"
#include "harness/cli/conclusion.h"
#include "harness/report/terminal.h"
#include "harness/support/error.h"
#include "harness/support/text.h"
#include "harness/triage/triage.h"

namespace bindsan {
namespace {

struct NamedProgram {
  fs::path path;
  Program program;
  Observation saved;  // What its name and first line say.
};

std::vector<NamedProgram> read_programs(const Api& api, const std::vector<fs::path>& paths) {
  std::vector<NamedProgram> programs;
  for (const fs::path& file : files_in(paths, kProgramExtension)) {
    Observation saved = saved_observation(file);
    const Device needed = saved.device;
    // A better device shows what a lesser one does.
    if (needed > api.device)
      throw InputError("{}: it needs --device {}", file.string(), name_of(needed));
    programs.push_back(
        {.path = file, .program = read_program(api, file), .saved = std::move(saved)});
    if (programs.back().program.calls.empty())
      throw InputError("{}: the program has no calls", file.string());
  }
  return programs;
}

// A known fault may be one that only the first call of a process has, and which allocation fails
// depends on what has run before.
std::vector<const Program*> those_that_can_share(const std::vector<NamedProgram>& programs,
                                                 const RunSettings& settings) {
  constexpr size_t kFew = 20;  // For so many, a fresh process each costs little.
  std::vector<const Program*> chosen;
  for (const auto& [path, program, saved] : programs) {
    const bool can_share = programs.size() > kFew && settings.base.empty() && saved.kind.empty() &&
                           !fails_an_allocation(program);
    chosen.push_back(can_share ? &program : nullptr);
  }
  return chosen;
}

// Counts the calls of replayed programs.
class Tally {
 public:
  explicit Tally(const Api& api) : api_(api), calls_(api.functions.size()), successes_(calls_) {}

  void add(const Program& program, const Execution& execution) {
    ++programs_;
    if (execution.is_fatal) ++crashes_;
    if (execution.is_fatal && execution.fault) {
      // How the earlier calls ended has died with the process.
      const size_t made = execution.fault->call == kNone ? SIZE_MAX : execution.fault->call + 1;
      for (size_t i = 0; i < std::min(made, program.calls.size()); ++i)
        ++calls_[program.calls[i].function];
    }
    add(execution.calls);
  }

  void add(const SharedReplay& shared) {
    programs_ += std::ranges::count(shared.has_passed, true);
    add(shared.calls);
  }

  Stats stats() const {
    Stats stats{
        .seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(),
        .programs = programs_,
        .functions_total = api_.available_functions(),
        .crashes = crashes_};
    for (size_t i = 0; i < calls_.size(); ++i)
      stats.add_function(api_.functions[i].name, calls_[i], successes_[i]);
    return stats;
  }

 private:
  void add(const std::vector<CallRecord>& calls) {
    for (const CallRecord& call : calls) {
      if (call.outcome != Outcome::Skipped) ++calls_.at(call.function);
      if (call.outcome == Outcome::Ok) ++successes_.at(call.function);
    }
  }

  const Api& api_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  uint64_t programs_ = 0;
  uint64_t crashes_ = 0;
  std::vector<uint64_t> calls_;
  std::vector<uint64_t> successes_;
};

// Only those of the baseline that could cover one of these are run.
void settle(std::vector<Observation> observations, const std::map<size_t, Sighting>& after_others,
            const std::vector<Observation>& accepted, Triage& triage, ObservationStore& store) {
  for (const Observation& stored : accepted) {
    const auto may_cover = [&](const Observation& met) {
      return met.function == stored.function || stored.other_ids.contains(met.id) ||
             stored.other_functions.contains(met.function);
    };
    if (!after_others.empty() || std::ranges::any_of(observations, may_cover))
      triage.revisit(stored, /*is_accepted=*/true, /*stores=*/false);
  }
  for (Observation& observation : observations) {
    const std::string sign = observation.program;
    store.add(sign, std::move(observation));
  }
  for (const auto& [index, sighting] : after_others) triage.follow_up(sighting);
}

// Another one may need the programs before it, and must not be lost behind the program's own.
bool is_same_fault(const Sighting& shared, const Execution& alone) {
  const Fault& fault = shared.evidence.fault;
  return !fault.is_in_background && alone.fault && alone.fault->kind == fault.kind &&
         alone.fault->function == fault.function;
}

}  // namespace

ExitCode replay_command(const Target& target, const RunSettings& settings,
                        const std::vector<fs::path>& paths) {
  const PreparedTarget prepared(target, settings.limits);
  const Api& api = prepared.api();
  Worker worker(prepared);
  std::optional<BaseLibrary> base_library;
  std::optional<BaseWorker> base;
  if (!settings.base.empty())
    base.emplace(base_library.emplace(target, settings.base, settings.limits));
  const std::vector<NamedProgram> programs = read_programs(api, paths);
  const OutputFolder folder(settings.out, "replay");
  ObservationStore store;
  Triage triage(api, prepared.headers(), store, worker, base ? &base->base : nullptr);
  Tally tally(api);
  std::vector<Observation> observations;
  std::string unfinished;
  SharedReplay shared =
      replay_in_shared_processes(api, worker, those_that_can_share(programs, settings));
  tally.add(shared);
  for (size_t i = 0; i < programs.size(); ++i) {
    const auto& [path, program, saved] = programs[i];
    if (shared.has_passed[i]) {
      fmt::print("{}: no finding\n", printable(path.string()));
      continue;
    }
    Triage::Replay replay = triage.replay(program);
    tally.add(program, replay.execution);
    std::string verdict =
        shared.faults.contains(i) ? "no finding of its own, but see the report" : "no finding";
    if (std::optional<Observation>& observation = replay.observation) {
      verdict = observation->kind + " in " + observation->function;
      // A saved program keeps its id.
      if (!saved.id.empty() && is_still(saved, *observation)) observation->change_id(saved.id);
      if (shared.faults.contains(i) && is_same_fault(shared.faults[i], replay.execution))
        shared.faults.erase(i);
      observations.push_back(std::move(*observation));
    } else if (replay.execution.is_fatal) {
      verdict = "did not finish";
      unfinished = path;
    }
    fmt::print("{}: {}\n", printable(path.string()), printable(verdict));
    if (programs.size() == 1)
      fmt::print("{}", format_trace(format_calls(api, program), replay.execution.trace));
  }
  settle(std::move(observations), shared.faults, settings.accepted, triage, store);

  Report report{.observations = store.observations(), .stats = tally.stats()};
  turn_guesses_into_questions(target, settings.limits, report.observations);
  if (!report.observations.empty()) store_given_files(target.files, folder.path());
  for (Observation observation : report.observations) {
    // A program that is saved there already may be the only copy of a smaller one.
    if (fs::exists(folder.path() / kProgramFile.path_for(observation))) observation.program.clear();
    folder.save_files(observation);
  }
  if (!unfinished.empty()) {
    report.stats.shortfall = fmt::format(
        "{}: the program takes too much time or memory to finish; see --timeout and --memory",
        unfinished);
  }
  return conclude_run(report, folder, target.library);
}

}  // namespace bindsan
