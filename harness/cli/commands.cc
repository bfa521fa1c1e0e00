#include "harness/cli/commands.h"

#include <chrono>
#include <csignal>

#include "harness/check/linkage.h"
#include "harness/report/terminal.h"
#include "harness/support/error.h"
#include "harness/support/text.h"
#include "harness/triage/triage.h"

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

ExitCode conclude(const PreparedTarget& target, const OutputFolder& out,
                  const std::vector<Finding>& findings, const Stats& stats) {
  for (const Finding& finding : findings) {
    fmt::print("\n{}", format_finding(finding, out.path() / OutputFolder::program_path(finding)));
  }
  fmt::print("\n{}Report: {}\n", format_summary(findings, stats),
             (out.path() / "findings.json").string());
  if (!findings.empty()) return kFindings;
  if (stats.calls == 0)
    throw InputError("{}: no call was made, so nothing was tested", target.library());
  return kNothingFound;
}

struct NamedProgram {
  fs::path path;
  Program program;
};

std::vector<NamedProgram> read_programs(const Api& api, const std::vector<fs::path>& paths) {
  std::vector<NamedProgram> programs;
  for (const fs::path& path : paths) {
    const std::vector<fs::path> files = list_files(path, kProgramExtension);
    if (files.empty()) throw InputError("{}: holds no *{} file", path.string(), kProgramExtension);
    for (const fs::path& file : files) {
      programs.push_back({.path = file, .program = read_program(api, file)});
      if (programs.back().program.calls.empty())
        throw InputError("{}: the program has no calls", file.string());
    }
  }
  return programs;
}

// Counts the calls of replayed programs.
class Tally {
 public:
  explicit Tally(const Api& api) : api_(api), calls_(api.functions.size()), successes_(calls_) {}

  void add(const Execution& execution) {
    ++programs_;
    if (execution.is_fatal) ++crashes_;
    if (execution.is_fatal && execution.fault) ++calls_[execution.fault->function];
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

ExitCode fuzz_command(const Target& target, const fs::path& out, const CampaignOptions& options) {
  require_matching_abi(target.library);
  const PreparedTarget prepared(target);
  const OutputFolder folder(out);
  catch_interrupts();
  CampaignResult result;
  {
    ProgressLine progress(stderr);
    progress.note(fmt::format("Fuzzing {} with {} and seed {}", target.library,
                              counted(options.jobs, "job"), options.seed));
    result = run_campaign(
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
  const ExitCode code = conclude(prepared, folder, result.findings, result.stats);
  if (code == kNothingFound && result.stats.calls_ok == 0) {
    throw InputError(
        "{}: every call failed, so nothing was tested; check the profile's error channel",
        target.library);
  }
  return code;
}

ExitCode replay_command(const Target& target, const fs::path& out,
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
    tally.add(replay.execution);
    std::string verdict = "no finding";
    if (replay.finding) {
      verdict = replay.finding->kind + " in " + replay.finding->function;
      // A program that is saved there already may be the only copy of a smaller one.
      const bool is_saved = fs::exists(out / OutputFolder::program_path(*replay.finding));
      if (triage.add(*replay.finding) && !is_saved) folder.save_program(*replay.finding);
    } else if (replay.execution.is_fatal) {
      verdict = "did not finish";
      unfinished = path;
    }
    fmt::print("{}: {}\n", printable(path.string()), verdict);
    if (programs.size() == 1)
      fmt::print("{}", format_trace(format_calls(api, program), replay.execution.trace));
  }
  const std::vector<Finding> findings = triage.findings();
  folder.save_report(findings, tally.stats());
  if (findings.empty() && !unfinished.empty()) {
    throw InputError("{}: the program takes too much time or memory to finish", unfinished);
  }
  return conclude(prepared, folder, findings, tally.stats());
}

}  // namespace bindsan
