#include "harness/cli/commands.h"

#include <chrono>
#include <csignal>

#include "harness/check/linkage.h"
#include "harness/cli/conclusion.h"
#include "harness/report/findings_json.h"
#include "harness/report/merge.h"
#include "harness/report/terminal.h"
#include "harness/support/error.h"
#include "harness/support/text.h"
#include "harness/triage/triage.h"
#include "harness/worker/confinement.h"

namespace bindsan {
namespace {

volatile std::sig_atomic_t is_interrupted = 0;

// The first Ctrl-C or SIGTERM lets the report be finished. A second one ends the program at once.
void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { is_interrupted = 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

ExitCode conclude_run(const Report& report, const OutputFolder& out, const std::string& library) {
  const ExitCode code = conclude(report, out, format_run(report.stats));
  if (report.findings.empty() && report.stats.calls == 0) {
    throw InputError("{}: no call was made, so nothing was tested", library);
  }
  return code;
}

struct NamedProgram {
  fs::path path;
  Program program;
};

std::vector<NamedProgram> read_programs(const Api& api, const std::vector<fs::path>& paths) {
  std::vector<NamedProgram> programs;
  for (const fs::path& file : files_in(paths, kProgramExtension)) {
    const Device needed = device_of_saved_finding(read_file(file, kLargestProgram));
    // A better device shows what a lesser one does.
    if (needed > api.device)
      throw InputError("{}: it needs --device {}", file.string(), name_of(needed));
    programs.push_back({.path = file, .program = read_program(api, file)});
    if (programs.back().program.calls.empty())
      throw InputError("{}: the program has no calls", file.string());
  }
  return programs;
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
    for (const CallRecord& call : execution.calls) {
      if (call.outcome != Outcome::Skipped) ++calls_.at(call.function);
      if (call.outcome == Outcome::Ok) ++successes_.at(call.function);
    }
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
  const Api& api_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  uint64_t programs_ = 0;
  uint64_t crashes_ = 0;
  std::vector<uint64_t> calls_;
  std::vector<uint64_t> successes_;
};

}  // namespace

ExitCode scan_command(const Target& target, const fs::path& profile_file,
                      const fs::path& target_file) {
  fmt::print("{}", format_model(target.model()));
  if (!profile_file.empty()) {
    // It may hold the user's own edits.
    if (fs::exists(profile_file) && read_file(profile_file) != target.profile.back().text) {
      throw InputError("{}: exists already; remove it, or choose another name",
                       profile_file.string());
    }
    write_file(profile_file, target.profile.back().text);
  }
  if (!target_file.empty()) save_target(target, target_file);
  return kNothingFound;
}

ExitCode fuzz_command(const Target& target, const fs::path& out, const Baseline& baseline,
                      CampaignOptions options) {
  require_matching_abi(target.library);
  const PreparedTarget prepared(target);
  const OutputFolder folder(out);
  catch_interrupts();
  options.accepted_programs = baseline.programs();
  Report report;
  {
    ProgressLine progress(stderr);
    progress.note(fmt::format("Fuzzing {} with {} and seed {}", target.library,
                              counted(options.jobs, "job"), options.seed));
    if (!can_confine()) progress.note("This kernel has no Landlock, so calls can write anywhere");
    report = run_campaign(
        prepared, folder, options,
        {.on_progress =
             [&](const Stats& stats, size_t findings) {
               progress.update(stats, findings);
               return is_interrupted == 0;
             },
         .on_finding =
             [&](const Finding& f) { progress.note("found " + f.kind + " in " + f.function); },
         .on_warning = [&](const std::string& warning) { progress.note(warning); }});
  }
  report.fixed = fixed_among(baseline.mark(report.findings), prepared);
  const ExitCode code = conclude_run(report, folder, target.library);
  if (code == kNothingFound && report.stats.calls_ok == 0) {
    throw InputError(
        "{}: every call failed, so nothing was tested; check the profile's error channel",
        target.library);
  }
  return code;
}

ExitCode replay_command(const Target& target, const fs::path& out, const Baseline& baseline,
                        const std::vector<fs::path>& paths) {
  const PreparedTarget prepared(target);
  const Api& api = prepared.api();
  Worker worker(prepared);
  const std::vector<NamedProgram> programs = read_programs(api, paths);
  const OutputFolder folder(out);
  Triage triage(prepared);
  Tally tally(api);
  std::string unfinished;
  for (const auto& [path, program] : programs) {
    const Triage::Replay replay = triage.replay(worker, program);
    tally.add(program, replay.execution);
    std::string verdict = "no finding";
    if (replay.finding) {
      verdict = replay.finding->kind + " in " + replay.finding->function;
      Finding to_save = *replay.finding;
      // A program that is saved there already may be the only copy of a smaller one.
      if (fs::exists(out / FindingFiles(to_save).program)) to_save.program.clear();
      if (triage.add(*replay.finding)) folder.save_finding(to_save);
    } else if (replay.execution.is_fatal) {
      verdict = "did not finish";
      unfinished = path;
    }
    fmt::print("{}: {}\n", printable(path.string()), verdict);
    if (programs.size() == 1)
      fmt::print("{}", format_trace(format_calls(api, program), replay.execution.trace));
  }
  Report report{.findings = triage.findings(), .stats = tally.stats()};
  baseline.mark(report.findings);
  const ExitCode code = unfinished.empty() ? conclude_run(report, folder, target.library)
                                           : conclude(report, folder, format_run(report.stats));
  if (code == kNothingFound && !unfinished.empty()) {
    throw InputError("{}: the program takes too much time or memory to finish", unfinished);
  }
  return code;
}

ExitCode merge_command(const std::vector<fs::path>& shards, const fs::path& out,
                       const Baseline& baseline) {
  const OutputFolder folder(out);
  Report report = merge_shards(shards, folder);
  baseline.mark(report.findings);
  return conclude_run(report, folder, shards.front());
}

ExitCode accept_command(const fs::path& out, const fs::path& baseline_file) {
  const Report report = read_report(out / kReportFile);
  const size_t accepted = accept_findings(report, baseline_file);
  const size_t saved = programs_in(out / kFindingsFolder).size();
  if (report.stats.corpus == 0 && saved > report.findings.size()) {
    fmt::print(stderr,
               "The last run in {} was no fuzz, and has only {} of the {} saved there. To accept "
               "all, fuzz again first.\n",
               out.string(), report.findings.size(), counted(saved, "finding"));
  }
  fmt::print("{} holds {}\n", baseline_file.string(), counted(accepted, "accepted finding"));
  return kNothingFound;
}

}  // namespace bindsan
