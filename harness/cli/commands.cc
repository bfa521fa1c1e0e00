#include "harness/cli/commands.h"

#include <csignal>

#include "harness/api/given_files.h"
#include "harness/campaign/line_coverage.h"
#include "harness/campaign/questions.h"
#include "harness/check/callers.h"
#include "harness/check/host_sources.h"
#include "harness/check/linkage.h"
#include "harness/cli/conclusion.h"
#include "harness/program/file_value.h"
#include "harness/report/findings_json.h"
#include "harness/report/merge.h"
#include "harness/report/terminal.h"
#include "harness/support/error.h"
#include "harness/support/text.h"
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

// It is no error, since the function may be gone in this build.
void warn_of_idle_skips(const Target& target, const Api& api) {
  for (const std::string& pattern : target.selection.skip) {
    if (const std::string mismatch = mismatch_of(api, pattern); !mismatch.empty())
      fmt::print(stderr, "bindsan: warning: --skip {}: {}\n", printable(pattern), mismatch);
  }
}

// A run that cannot use them would pass without having tested what it was asked to.
void require_taker_of_files(const Api& api) {
  if (api.front_end != FrontEnd::Headers) {
    throw InputError("{}: --file is for libraries that have a C header",
                     api.given_files.front().name);
  }
  const auto takes_one = [](const Function& function) {
    return function.is_callable() && function.is_aimed &&
           std::ranges::any_of(function.params, [](const Param& param) {
             return param.source == Source::Program && takes_file(param.type);
           });
  };
  if (std::ranges::none_of(api.functions, takes_one)) {
    throw InputError(
        "{}: no function that is aimed at takes a path, bytes or text; see 'bindsan scan'",
        api.given_files.front().name);
  }
}

}  // namespace

ExitCode scan_command(const Target& target, const fs::path& profile_file,
                      const fs::path& target_file) {
  const Api api = target.model();
  warn_of_idle_skips(target, api);
  fmt::print("{}", format_model(api));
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

ExitCode fuzz_command(const Target& target, const RunSettings& settings, CampaignOptions options) {
  require_matching_abi(target.library);
  const PreparedTarget prepared(target, settings.limits);
  warn_of_idle_skips(target, prepared.api());
  if (settings.names_files) require_taker_of_files(prepared.api());
  std::optional<Callers> callers;
  // Through an assembly, the findings are public methods already.
  if (!settings.hosts.empty() && target.members.empty())
    callers.emplace(settings.hosts, read_host_imports(settings.hosts));
  std::optional<BaseLibrary> base;
  if (!settings.base.empty()) options.base = &base.emplace(target, settings.base, settings.limits);
  options.accepted = settings.accepted;
  const OutputFolder folder(settings.out, "fuzz");
  store_given_files(target.files, folder.path());
  catch_interrupts();
  Report report;
  {
    ProgressLine progress(stderr);
    progress.note(fmt::format("Fuzzing {} with {} and seed {}", target.library,
                              counted(options.jobs, "job"), options.seed));
    if (!can_confine()) progress.note("This kernel has no Landlock, so calls can write anywhere");
    std::set<std::string> causes;
    const auto announce = [&](const Observation& met) {
      if (met.status == Status::New && causes.insert(met.cause).second)
        progress.note("found " + met.kind + " in " + met.function);
    };
    report =
        run_campaign(prepared, folder, options,
                     {.on_progress =
                          [&](const Stats& stats, size_t findings) {
                            progress.update(stats, findings);
                            return is_interrupted == 0;
                          },
                      .on_observation = announce,
                      .on_warning = [&](const std::string& warning) { progress.note(warning); }});
  }
  turn_guesses_into_questions(target, settings.limits, report.observations);
  report.coverage = measure_coverage(prepared.api(), target.library, report.edges_taken);
  for (Observation& observation : report.observations) {
    const int function = prepared.api().find_function(observation.function);
    if (callers && function != kNone && !prepared.api().functions[function].table_slot)
      callers->describe(observation);
  }
  return conclude_run(report, folder, target.library);
}

ExitCode merge_command(const std::vector<fs::path>& shards, const RunSettings& settings) {
  // Before the output folder is taken, since it may be one of them.
  Report report = merge_reports(shards);
  for (Observation& observation : report.observations) {
    // A shard that had the baseline has run its programs, which tells more than names do.
    const bool stays = std::ranges::count(settings.accepted, observation.id, &Observation::id) > 0;
    if (observation.status == Status::Accepted && !stays) observation.status = Status::New;
  }
  std::vector<Observation> untried = settings.accepted;
  std::erase_if(untried,
                [&](const Observation& stored) { return report.tried_ids.contains(stored.id); });
  accept_by_name(untried, report.observations);
  const OutputFolder folder(settings.out, "merge");
  for (const fs::path& shard : shards) {
    std::vector<GivenFile> files;
    add_stored_files(files, shard);
    store_given_files(files, folder.path());
  }
  report.stats.corpus = merge_files(shards, report, folder);
  return conclude_run(report, folder, shards.front());
}

ExitCode accept_command(const fs::path& out, const fs::path& baseline_file) {
  if (baseline_file.empty()) throw InputError("no baseline: name its file with --baseline FILE");
  const fs::path report = latest_report(out);
  const size_t accepted = accept_findings(read_report(report), baseline_file);
  fmt::print("With those of {}, {} holds {}\n", report.string(), baseline_file.string(),
             counted(accepted, "accepted finding"));
  return kNothingFound;
}

}  // namespace bindsan
