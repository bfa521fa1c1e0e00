#include "harness/watch/watch.h"

#include <fmt/ranges.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <ranges>

#include "harness/program/text.h"
#include "harness/report/terminal.h"
#include "harness/support/text.h"
#include "harness/watch/explanation.h"
#include "harness/watch/planner.h"
#include "harness/watch/recording.h"
#include "harness/watch/stubs.h"
#include "harness/watch/supervisor.h"

namespace bindsan::watch {
namespace {

class Session {
 public:
  Session(const Target& target, const WatchOptions& options, const OutputFolder& out,
          std::FILE* log)
      : target_(target), options_(options), out_(out), log_(log) {
    plan_.quarantine = options.quarantine;
    plan_.records_calls = options.records_calls;
  }

  WatchResult run() {
    write_file(folder() / kPlanFile, encode(plan_));
    std::vector<std::string> environment = preload_environment(plan_);
    environment.push_back(fmt::format("{}={}", kFolderVariable, folder().string()));
    environment.push_back(fmt::format("{}={}", kLibraryVariable, target_.library));
    // A user who has asked .NET for a perf map gets it where they expect it.
    if (std::getenv("DOTNET_PerfMapEnabled") == nullptr) {
      environment.emplace_back("DOTNET_PerfMapEnabled=3");
      environment.push_back("DOTNET_PerfMapJitDumpPath=" + folder().string());
    }
    const auto start = std::chrono::steady_clock::now();
    result_.status = supervise(options_.command, environment, session_,
                               [this](const Incident& incident) { report(incident); });
    result_.stats.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

    for (const std::string& name : session_.processes()) conclude(name);
    result_.stats.functions_total = api_.available_functions();
    for (const auto& [routine, counts] : counts_)
      result_.stats.add_function(plan_.routines[routine].name, counts.first, counts.second);
    report_live_handles();
    result_.stats.shortfall = fmt::to_string(fmt::join(session_.gaps(), "\n"));
    out_.save_report({.observations = result_.findings, .stats = result_.stats});
    report_gaps();
    return std::move(result_);
  }

 private:
  const fs::path& folder() const { return session_.path(); }

  void add(Observation finding) {
    finding.source = source_line(finding.file, finding.line);
    out_.save_files(finding);
    fmt::print(log_, "\nbindsan: {}\n", format_finding(finding, out_.path()));
    std::fflush(log_);
    result_.findings.push_back(std::move(finding));
  }

  void report(const Incident& incident) {
    HostProcess process(session_, incident.process, symbolizer_);
    Observation finding = Explainer(api_, plan_, process).explain(incident);
    if (std::ranges::count(result_.findings, finding.id, &Observation::id) != 0) return;
    if (incident.recorded.routine != kNone) {
      std::vector<RecordedCall> calls = process.recorded_calls();
      calls.push_back(incident.recorded);
      if (const auto program = Recording(api_, plan_, calls).program_of_misuse())
        finding.program = format_program(api_, *program);
    }
    add(std::move(finding));
    // The bad call may well hang the command, and then we are killed with it.
    out_.save_report({.observations = result_.findings});
  }

  void conclude(const std::string& name) {
    HostProcess process(session_, name, symbolizer_);
    Explainer explainer(api_, plan_, process);
    const Journal& journal = process.journal();
    ++result_.stats.programs;
    for (size_t i = 0; i < plan_.routines.size(); ++i) {
      if (journal.counts[i].calls == 0) continue;
      counts_[i].first += journal.counts[i].calls;
      counts_[i].second += journal.counts[i].calls - journal.counts[i].failures;
    }
    if (options_.records_calls) {
      for (const Program& seed : Recording(api_, plan_, process.recorded_calls()).seeds()) {
        out_.save_corpus_entry(format_program(api_, seed));
        ++result_.stats.corpus;
      }
    }
    if (journal.has_exited) return count_live_handles(explainer);
    // We see the status of the command alone, and _exit() and exec look like death from here.
    const bool is_gone = kill(journal.process, 0) != 0;
    if (journal.calls_started == 0 || !is_gone || (result_.status == 0 && !explainer.is_in_call()))
      return;
    ++result_.stats.crashes;
    fmt::print(log_, "\nbindsan: process {} ended abruptly. Its last calls:\n{}", journal.process,
               explainer.last_calls());
  }

  void report_gaps() {
    const std::vector<std::string> gaps = session_.gaps();
    for (const std::string& gap : gaps) fmt::print(log_, "\nbindsan: {}\n", gap);
    if (gaps.empty() || !result_.findings.empty() || result_.status != 0) return;
    throw InputError(
        "{}: part of it could not be watched, so this is no pass; run bindsan as the user that it "
        "changes to",
        options_.command.front());
  }

  void count_live_handles(Explainer& explainer) {
    for (LiveHandles& group : explainer.live_handles()) {
      const auto [known, is_new] = live_.try_emplace(group.finding.id, group);
      if (!is_new) known->second.count += group.count;
    }
  }

  void report_live_handles() {
    constexpr size_t kGroupsShown = 5;
    std::vector<LiveHandles> groups;
    int64_t total = 0;
    for (LiveHandles& group : live_ | std::views::values) {
      total += group.count;
      group.finding.summary =
          fmt::format("made {} that the host never released", counted(group.count, "handle"));
      group.finding.stacks.front().thread = "in " + group.finding.function;
      groups.push_back(std::move(group));
    }
    std::ranges::stable_sort(groups, std::greater(), &LiveHandles::count);
    if (options_.reports_leaks) {
      for (LiveHandles& group : groups) add(std::move(group.finding));
    } else if (total > 0) {
      fmt::print(log_, "\nbindsan: {} alive at exit, from {} (--leaks makes these findings)\n",
                 counted(total, "handle"), counted(groups.size(), "place"));
      for (LiveHandles& group : groups | std::views::take(kGroupsShown)) {
        group.finding.stacks.front().title = grouped(group.count);
        fmt::print(log_, "{}", format_host_stack(group.finding.stacks.front()));
      }
    }
  }

  const Target& target_;
  const WatchOptions& options_;
  const OutputFolder& out_;
  std::FILE* log_;
  Api api_ = target_.model();
  Plan plan_ = make_plan(target_, api_);
  SessionFolder session_;
  Symbolizer symbolizer_;
  WatchResult result_;
  std::map<size_t, std::pair<uint64_t, uint64_t>> counts_;  // Calls and successes, by routine.
  std::map<std::string, LiveHandles> live_;                 // By the id of their finding.
};

}  // namespace
}  // namespace bindsan::watch

namespace bindsan {

WatchResult watch_target(const Target& target, const WatchOptions& options, const OutputFolder& out,
                         std::FILE* log) {
  return watch::Session(target, options, out, log).run();
}

}  // namespace bindsan
