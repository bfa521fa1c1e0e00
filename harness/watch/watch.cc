#include "harness/watch/watch.h"

#include <fmt/ranges.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <ranges>

#include "harness/program/text.h"
#include "harness/support/text.h"
#include "harness/watch/dotnet_agent.h"
#include "harness/watch/finding_log.h"
#include "harness/watch/memory_by_line.h"
#include "harness/watch/planner.h"
#include "harness/watch/recording.h"
#include "harness/watch/stubs.h"
#include "harness/watch/supervisor.h"

namespace bindsan::watch {
namespace {

class Session {
 public:
  Session(const WatchTarget& target, const WatchOptions& options, const OutputFolder& out,
          std::FILE* log)
      : target_(target), options_(options), out_(out), log_(log) {}

  WatchResult run() {
    if (target_.named) plan_for(*target_.named);
    const std::vector<std::string> settings = environment();
    const auto start = std::chrono::steady_clock::now();
    result_.status = supervise(options_.command, settings, session_, [this](const Notice& notice) {
      notice.library.empty() ? report(notice.incident) : choose(notice.library);
    });
    stats_.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

    for (const std::string& name : session_.processes()) conclude(name);
    stats_.functions_total = api_.available_functions();
    for (const auto& [routine, counts] : counts_)
      stats_.add_function(plan_.routines[routine].name, counts.first, counts.second);
    report_memory();
    report_shortfalls();
    result_.report.observations = findings_.findings();
    out_.save_report(result_.report);
    return std::move(result_);
  }

 private:
  const fs::path& folder() const { return session_.path(); }

  void plan_for(const Target& target) {
    api_ = target.model();
    plan_ = make_plan(target, api_);
    plan_.quarantine = options_.quarantine;
    plan_.records_calls = options_.records_calls;
    plan_.stresses = options_.stresses;
    plan_.seeks_leaks = options_.reports_leaks;
    if (!target_.named) plan_.chosen_library = target.library;
    write_file(folder() / kPlanFile, encode(plan_));
    result_.library = target.library;
  }

  // If there can be no plan, the command goes on unwatched.
  void choose(const std::string& library) {
    const auto binding = std::ranges::find_if(
        target_.candidates, [&](const PackagedBinding& known) { return known.is_in(library); });
    if (!result_.library.empty() || binding == target_.candidates.end()) return;
    try {
      plan_for(binding->scan(library));
    } catch (const InputError& error) {
      shortfalls_.insert(error.what());
    }
  }

  std::vector<std::string> environment() {
    std::vector<std::string> settings = preload_environment(plan_);
    settings.push_back(fmt::format("{}={}", kFolderVariable, folder().string()));
    fs::path candidates;
    for (const PackagedBinding& binding : target_.candidates) candidates /= binding.library;
    settings.push_back(fmt::format("{}={}", kCandidatesVariable, candidates.string()));
    settings.push_back(fmt::format("{}={}", kLibraryVariable, result_.library));
    try {
      const fs::path agent = dotnet_agent_assembly(options_.command.front());
      settings.push_back(prepended("DOTNET_STARTUP_HOOKS", agent));
    } catch (const InputError& error) {
      // Most hosts have no need of it.
      if (options_.stresses) throw InputError("--stress needs a .NET SDK: {}", error.what());
      agent_problem_ = error.what();
    }
    // Unoptimised code keeps its objects alive, and a method that is inlined or ends in a jump has
    // no frame to be blamed.
    if (options_.stresses) {
      settings.insert(settings.end(), {"DOTNET_TieredCompilation=0", "DOTNET_JitNoInline=1",
                                       "DOTNET_TailCallOpt=0"});
    }
    // Otherwise `dotnet test` kills its host a tenth of a second after the last test.
    if (std::getenv("VSTEST_TESTHOST_SHUTDOWN_TIMEOUT") == nullptr)
      settings.emplace_back("VSTEST_TESTHOST_SHUTDOWN_TIMEOUT=60000");
    // A user who has asked .NET for a perf map gets it where they expect it.
    if (std::getenv("DOTNET_PerfMapEnabled") == nullptr) {
      settings.emplace_back("DOTNET_PerfMapEnabled=3");
      settings.push_back("DOTNET_PerfMapJitDumpPath=" + folder().string());
    }
    return settings;
  }

  void report(const Incident& incident) {
    HostProcess process(session_, incident.process, symbolizer_);
    Observation finding = Explainer(result_.library, api_, plan_, process).explain(incident);
    if (findings_.merge(finding)) return;
    if (incident.recorded.routine != kNone) {
      std::vector<RecordedCall> calls = process.recorded_calls();
      calls.push_back(incident.recorded);
      if (const auto program = Recording(api_, plan_, calls).program_of_misuse())
        finding.program = format_program(api_, *program);
    }
    finding.source = source_line(finding.file, finding.line);
    findings_.add(std::move(finding));
    findings_.save(/*is_urgent=*/incident.misuse != Misuse::Finalized);
  }

  void conclude(const std::string& name) {
    HostProcess process(session_, name, symbolizer_);
    Explainer explainer(result_.library, api_, plan_, process);
    const Journal& journal = process.journal();
    ++stats_.programs;
    for (size_t i = 0; i < plan_.routines.size(); ++i) {
      if (journal.counts[i].calls == 0) continue;
      counts_[i].first += journal.counts[i].calls;
      counts_[i].second += journal.counts[i].calls - journal.counts[i].failures;
    }
    if (options_.records_calls) {
      for (const Program& seed : Recording(api_, plan_, process.recorded_calls()).seeds()) {
        out_.save_corpus_entry(format_program(api_, seed));
        ++stats_.corpus;
      }
    }
    conclude_dotnet(process);
    MemoryProfile memory = memory_by_line(process, explainer);
    // We see the status of the command alone, and _exit() and exec look like death from here.
    const bool is_gone = kill(journal.process, 0) != 0;
    memory.has_exited |= is_gone && result_.status == 0 && !explainer.is_in_call();
    if (!memory.has_exited && is_gone && journal.calls_started > 0) {
      ++stats_.crashes;
      fmt::print(log_, "\nbindsan: process {} ended abruptly. Its last calls:\n{}", journal.process,
                 explainer.last_calls());
    }
    if (!memory.lines.empty()) result_.report.memory.push_back(std::move(memory));
  }

  void conclude_dotnet(const HostProcess& process) {
    collections_ += process.journal().collections;
    unfinished_collections_ += process.journal().unfinished_collections;
    if (process.is_dotnet() && !agent_problem_.empty()) {
      fmt::print(log_, "\nbindsan: C# has no lines, since {}\n",
                 printable(std::exchange(agent_problem_, "")));
    }
    if (!options_.stresses) return;
    if (process.origins_used() == Journal::kMostOrigins) {
      shortfalls_.insert(
          "a process made calls from too many stacks, and the later ones were not stressed; run "
          "fewer tests at a time");
    }
    for (const std::string& assembly : process.unoptimised_callers()) {
      shortfalls_.insert(fmt::format(
          "{} is not optimised, which keeps its objects alive and hides what --stress looks for; "
          "build it with -c Release",
          assembly));
    }
  }

  void report_memory() {
    constexpr size_t kProcessesShown = 3;
    std::vector<MemoryProfile>& profiles = result_.report.memory;
    std::ranges::stable_sort(profiles, std::greater(),
                             [](const MemoryProfile& profile) { return profile.use.at_peak; });
    const std::vector<Observation> leaks = leaks_in(profiles, api_);
    size_t handles = 0;
    for (const Observation& leak : leaks) {
      handles += leak.leaked_handles;
      if (options_.reports_leaks) findings_.add(leak);
    }
    for (const MemoryProfile& profile : profiles | std::views::take(kProcessesShown)) {
      if (profile.use.at_peak.bytes > 0 || profile.use.at_end.handles > 0)
        fmt::print(log_, "\nbindsan: {}", format_memory(profile));
    }
    if (handles > 0 && !options_.reports_leaks) {
      fmt::print(log_, "\nbindsan: {} alive at exit, from {} (--leaks makes these findings{})\n",
                 counted(handles, "handle"), counted(leaks.size(), "place"),
                 profiles.front().has_finalizers && !profiles.front().is_settled
                     ? ", but for those that only wait for a finalizer"
                     : "");
    }
    fs::remove(out_.path() / kMemoryFile);
    if (!profiles.empty()) write_file(out_.path() / kMemoryFile, format_speedscope(profiles));
  }

  void report_shortfalls() {
    for (std::string& gap : session_.gaps()) shortfalls_.insert(std::move(gap));
    if (options_.stresses && collections_ == 0 && stats_.calls > 0)
      shortfalls_.insert("--stress met no call in which .NET code passes a handle");
    if (collections_ > 0) {
      fmt::print(
          log_, "\nbindsan: collected inside {}{}\n", counted(collections_, "call"),
          unfinished_collections_ == 0
              ? ""
              : fmt::format("; in {} of them a finalizer was blocked, and was not waited for",
                            grouped(unfinished_collections_)));
    }
    for (const std::string& shortfall : shortfalls_)
      fmt::print(log_, "\nbindsan: {}\n", printable(shortfall));
    if (stats_.calls == 0) shortfalls_.insert("no call of the binding was watched");
    stats_.shortfall = fmt::to_string(fmt::join(shortfalls_, "\n"));
  }

  const WatchTarget& target_;
  const WatchOptions& options_;
  const OutputFolder& out_;
  std::FILE* log_;
  Api api_;
  Plan plan_;
  SessionFolder session_;
  Symbolizer symbolizer_;
  FindingLog findings_{options_.accepted, out_, log_};
  WatchResult result_;
  Stats& stats_ = result_.report.stats;
  std::map<size_t, std::pair<uint64_t, uint64_t>> counts_;  // Calls and successes, by routine.
  uint64_t collections_ = 0;
  uint64_t unfinished_collections_ = 0;
  std::string agent_problem_;
  std::set<std::string> shortfalls_;
};

}  // namespace
}  // namespace bindsan::watch

namespace bindsan {

WatchResult watch_target(const WatchTarget& target, const WatchOptions& options,
                         const OutputFolder& out, std::FILE* log) {
  return watch::Session(target, options, out, log).run();
}

}  // namespace bindsan
