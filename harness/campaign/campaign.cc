#include "harness/campaign/campaign.h"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "harness/campaign/search_state.h"
#include "harness/generator/sweep.h"
#include "harness/support/error.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "harness/triage/triage.h"

namespace bindsan {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kTick = std::chrono::milliseconds(100);
constexpr auto kReportInterval = std::chrono::seconds(2);

class Campaign {
 public:
  Campaign(const PreparedTarget& target, const OutputFolder& out, const CampaignOptions& options,
           const CampaignListener& listener)
      : target_(target),
        api_(target.api()),
        out_(out),
        options_(options),
        listener_(listener),
        triage_(target) {
    if (api_.functions.size() > kMostFunctions) {
      throw InputError("{}: more than the limit of {} functions", target.library(), kMostFunctions);
    }
    state_->misuse = options.misuse;
    state_->guidance = options.guidance;
    state_->most_programs = options.programs;
  }

  Report run() {
    std::deque<Worker> workers;
    for (unsigned job = 0; job < options_.jobs; ++job)
      workers.emplace_back(target_, state_.descriptor());
    queue_seeds();
    for (Worker& worker : workers) worker.wait_until_ready();

    start_ = last_report_ = Clock::now();
    running_jobs_ = options_.jobs;
    {
      std::vector<std::jthread> threads;
      threads.reserve(options_.jobs);
      for (unsigned job = 0; job < options_.jobs; ++job) {
        threads.emplace_back([&, job] {
          keep_error([&] { work(workers[job], job); });
          finish_job();
        });
      }
      keep_error([&] { supervise(); });
    }
    if (error_) std::rethrow_exception(error_);
    save_news();
    if (options_.prunes) prune_corpus();
    Report report{.findings = triage_.findings(), .stats = stats()};
    note_progress(report.stats, report.findings.size());
    report.stats.timeline = timeline_;
    out_.save_report(report);
    return report;
  }

 private:
  // False if this run has no use for it.
  bool queue_seed(const Program& program) {
    const auto is_aimed = [&](const Call& call) { return api_.functions[call.function].is_aimed; };
    // A run that makes no misuse does not report one that an earlier run saved.
    return (options_.misuse || std::ranges::none_of(program.calls, &Call::misuse)) &&
           std::ranges::any_of(program.calls, is_aimed) &&
           state_->seeds.append(format_program(api_, program)) != kNone;
  }

  void queue_seeds() {
    size_t unreadable = 0;
    std::string first_problem;
    const auto queue_saved = [&](const auto& read) {
      try {
        return queue_seed(read());
      } catch (const InputError& error) {
        if (unreadable++ == 0) first_problem = error.what();
        return false;
      }
    };
    for (const std::string& text : options_.accepted_programs) {
      queue_saved([&] { return parse_program(api_, text); });
    }
    for (const fs::path& path : programs_in(out_.path() / kFindingsFolder)) {
      queue_saved([&] { return read_program(api_, path); });
    }
    state_->saved_findings = state_->seeds.size();
    for (const fs::path& path : programs_in(out_.path() / kCorpusFolder)) {
      if (queue_saved([&] { return read_program(api_, path); })) old_corpus_.insert(path);
    }
    if (unreadable > 0) {
      listener_.on_warning(fmt::format("skipping {} that this target cannot run, such as {}",
                                       counted(unreadable, "saved program"), first_problem));
    }
    for (const Program& program : sweep(api_)) state_->seeds.append(format_program(api_, program));
  }

  // Only entries that were run, and that still have the name of their content: any other is the
  // user's own work.
  void prune_corpus() {
    if (state_->next_seed < state_->seeds.size()) {
      return listener_.on_warning("the corpus is not pruned, since the run has not got through it");
    }
    for (size_t i = 0; i < state_->corpus.size(); ++i) {
      old_corpus_.erase(out_.corpus_entry(state_->corpus.at(i)));
    }
    for (const fs::path& path : old_corpus_) {
      if (path == out_.corpus_entry(read_file(path))) fs::remove(path);
    }
  }

  void note_progress(const Stats& now, size_t findings) {
    timeline_.push_back({.seconds = now.seconds,
                         .calls = now.calls,
                         .functions_ok = now.functions_ok,
                         .findings = findings});
  }

  // The first error ends the campaign.
  template <typename Task>
  void keep_error(Task task) {
    try {
      task();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!error_) error_ = std::current_exception();
      state_->is_over = true;
    }
  }

  void finish_job() {
    const std::scoped_lock lock(mutex_);
    --running_jobs_;
    job_finished_.notify_one();
  }

  void work(Worker& worker, unsigned job) {
    Experience& experience = state_->experience;
    for (uint64_t round = 0; state_->goes_on(); ++round) {
      const Execution execution = worker.search(hash_pair(hash_pair(options_.seed, job), round));
      const std::optional<Fault>& fault = execution.fault;
      const int function = fault ? fault->function : execution.slow_function;
      if (execution.is_fatal) ++crashes_;
      if (execution.is_fatal && function != kNone) {
        experience.note_crash(function, fault && fault->out_of_memory, api_.functions.size());
      }
      if (fault) {
        investigate(worker, *fault);
      } else {
        worker.restart();
      }
    }
  }

  void investigate(Worker& worker, const Fault& fault) {
    const double found_at = seconds();
    const std::optional<Program> program = worker.last_program();
    Triage::Verdict verdict =
        program ? triage_.investigate(worker, fault, *program) : Triage::Verdict();
    if (!verdict.is_confirmed) {
      ++unconfirmed_;
      return;
    }
    state_->reports_of(fault.kind, fault.function, fault.out_of_memory) =
        std::numeric_limits<uint8_t>::max();
    if (!verdict.finding) return;
    verdict.finding->seconds_to_find = found_at;
    out_.save_finding(*verdict.finding);
    const std::scoped_lock lock(mutex_);
    unannounced_.push_back(std::move(*verdict.finding));
  }

  void supervise() {
    for (;;) {
      {
        std::unique_lock lock(mutex_);
        if (job_finished_.wait_for(lock, kTick, [&] { return running_jobs_ == 0; })) return;
      }
      save_news();
      const Stats now = stats();
      // Ever more rarely, so that a night has a few hundred points.
      if (timeline_.empty() || now.seconds > (timeline_.back().seconds * 1.02) + 0.25) {
        note_progress(now, announced_.size());
      }
      const bool is_wanted = listener_.on_progress(now, announced_.size());
      // Until then, the report of the last run is the more complete one.
      if (state_->is_rerunning_findings()) continue;
      if (!is_wanted || now.seconds >= options_.seconds) state_->is_over = true;
      if (reported_ < announced_.size() && Clock::now() - last_report_ >= kReportInterval) {
        out_.save_report({.findings = announced_, .stats = now});
        reported_ = announced_.size();
        last_report_ = Clock::now();
      }
    }
  }

  void save_news() {
    for (; saved_entries_ < state_->corpus.size(); ++saved_entries_) {
      const std::string_view entry = state_->corpus.at(saved_entries_);
      // The newest may still be being written.
      if (entry.empty() && !state_->is_over &&
          saved_entries_ + options_.jobs >= state_->corpus.size())
        break;
      if (!entry.empty()) out_.save_corpus_entry(entry);
    }
    std::unique_lock lock(mutex_);
    std::vector<Finding> news = std::exchange(unannounced_, {});
    lock.unlock();
    for (Finding& finding : news) listener_.on_finding(announced_.emplace_back(std::move(finding)));
  }

  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  Stats stats() const {
    Stats stats{.seconds = seconds(),
                .programs = state_->experience.programs,
                .functions_total = api_.available_functions(),
                .crashes = crashes_,
                .unconfirmed = unconfirmed_,
                .corpus = state_->corpus.size()};
    for (size_t i = 0; i < api_.functions.size(); ++i) {
      const FunctionExperience& function = state_->experience.functions[i];
      stats.add_function(api_.functions[i].name, function.calls, function.successes);
      const std::string_view error = first_line(function.commonest_error.text.view());
      if (function.successes == 0 && !error.empty())
        stats.commonest_errors[api_.functions[i].name] = error;
    }
    return stats;
  }

  const PreparedTarget& target_;
  const Api& api_;
  const OutputFolder& out_;
  const CampaignOptions& options_;
  const CampaignListener& listener_;
  Shared<SearchState> state_;
  Triage triage_;
  std::atomic<uint64_t> crashes_ = 0;
  std::atomic<uint64_t> unconfirmed_ = 0;

  // Of the supervising thread.
  Clock::time_point start_;
  Clock::time_point last_report_;
  std::vector<Finding> announced_;
  std::vector<Progress> timeline_;
  std::set<fs::path> old_corpus_;
  size_t reported_ = 0;
  size_t saved_entries_ = 0;

  std::mutex mutex_;  // Guards what follows.
  std::condition_variable job_finished_;
  unsigned running_jobs_ = 0;
  std::vector<Finding> unannounced_;
  std::exception_ptr error_;
};

}  // namespace

Report run_campaign(const PreparedTarget& target, const OutputFolder& out,
                    const CampaignOptions& options, const CampaignListener& listener) {
  return Campaign(target, out, options, listener).run();
}

}  // namespace bindsan
