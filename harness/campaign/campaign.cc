#include "harness/campaign/campaign.h"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "harness/campaign/job.h"
#include "harness/campaign/seeds.h"
#include "harness/campaign/shortfall.h"
#include "harness/finding/finding.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kTick = std::chrono::milliseconds(100);
constexpr auto kReportInterval = std::chrono::seconds(2);

class Campaign {
 public:
  Campaign(const PreparedTarget& target, const OutputFolder& out, const CampaignOptions& options,
           const CampaignListener& listener)
      : api_(target.api()),
        out_(out),
        options_(options),
        listener_(listener),
        commons_{.target = target, .base = options.base, .seconds = [this] { return seconds(); }} {
    if (api_.functions.size() > kMostFunctions) {
      throw InputError("{}: more than the limit of {} functions", target.library(), kMostFunctions);
    }
    state_.misuse = options.misuse;
    state_.guidance = options.guidance;
    state_.most_programs = options.programs;
    for (int function = 0; options.base != nullptr && function < std::ssize(api_.functions);
         ++function) {
      if (options.base->changes.functions[function] != Change::None) favour(function);
    }
  }

  Report run() {
    for (unsigned job = 0; job < options_.jobs; ++job)
      jobs_.emplace_back(commons_, hash_pair(options_.seed, job));
    Seeds seeds(api_, out_, options_.accepted, state_);
    if (!seeds.warning.empty()) listener_.on_warning(seeds.warning);
    for (Job& job : jobs_) job.wait_until_ready();

    // Each is tried however short the run, which would otherwise be a false all-clear.
    for (const Observation& saved : seeds.saved) commons_.store.reserve_id(saved);
    revisit(options_.accepted, /*are_accepted=*/true);
    revisit(seeds.saved, /*are_accepted=*/false);
    if (options_.base != nullptr) {
      for (const Observation& lost : options_.base->lost_exports())
        commons_.store.add(lost.id, lost);
    }
    in_each_job([](Job& job) { job.triage().investigate_witnessed(); });

    start_ = next_report_ = Clock::now();
    is_searching_ = true;
    in_each_job([](Job& job) { job.search(); });
    if (options_.prunes && !seeds.prune_corpus(out_, state_))
      listener_.on_warning("the corpus is not pruned, since the run has not got through it");
    Report report = final_report();
    warn_of_missing(report);
    warn_of_refused_files();
    return report;
  }

 private:
  void warn_of_missing(const Report& report) const {
    const auto is_missing = [&](const Observation& earlier) {
      return earlier.status == Status::New &&
             std::ranges::count(report.observations, earlier.id, &Observation::id) == 0;
    };
    if (const size_t missing = std::ranges::count_if(out_.earlier_observations(), is_missing)) {
      listener_.on_warning(fmt::format("{} of the last run did not show again; the files are kept",
                                       counted(missing, "observation")));
    }
  }

  void warn_of_refused_files() const {
    for (size_t i = 0; i < api_.given_files.size(); ++i) {
      if (!state_.content.has_loaded[i]) {
        listener_.on_warning(fmt::format("no function has accepted {}, or none within --timeout",
                                         printable(api_.given_files[i].name)));
      }
    }
  }

  void favour(int function) {
    const Function& known = api_.functions[function];
    if (known.is_callable() && known.is_aimed && known.releases == kNone)
      state_.experience.add_favourite(function);
  }

  void revisit(const std::vector<Observation>& stored, bool are_accepted) {
    std::atomic<size_t> next = 0;
    in_each_job([&](Job& job) {
      for (size_t i = 0; !has_failed_ && (i = next++) < stored.size();)
        job.triage().revisit(stored[i], are_accepted, /*stores=*/true);
    });
  }

  // The first error ends the campaign.
  template <typename Task>
  void keep_error(Task task) {
    try {
      task();
    } catch (...) {
      if (!has_failed_.exchange(true)) error_ = std::current_exception();
      state_.is_over = true;
    }
  }

  void in_each_job(const std::function<void(Job&)>& task) {
    running_jobs_ = jobs_.size();
    {
      std::vector<std::jthread> threads;
      threads.reserve(jobs_.size());
      for (Job& job : jobs_) {
        threads.emplace_back([&] {
          keep_error([&] { task(job); });
          const std::scoped_lock lock(mutex_);
          --running_jobs_;
          job_finished_.notify_one();
        });
      }
      keep_error([&] {
        while (!jobs_finish_within_tick()) supervise();
      });
    }
    if (error_) std::rethrow_exception(error_);
    save_news();
  }

  bool jobs_finish_within_tick() {
    std::unique_lock lock(mutex_);
    return job_finished_.wait_for(lock, kTick, [&] { return running_jobs_ == 0; });
  }

  void supervise() {
    save_news();
    // Until then, the report of the last run is the more complete one.
    if (!is_searching_) return;
    if (seconds() >= options_.seconds) state_.is_over = true;
    // Counting takes milliseconds where there are thousands of functions.
    const Clock::time_point look = Clock::now();
    if (look < next_look_) return;
    const Stats now = stats();
    next_look_ =
        look + std::min<Clock::duration>(100 * (Clock::now() - look), std::chrono::seconds(1));
    // Ever more rarely, so that a night has a few hundred points.
    if (timeline_.empty() || now.seconds > (timeline_.back().seconds * 1.02) + 0.25)
      note_progress(now);
    if (!listener_.on_progress(now, finding_count_)) state_.is_over = true;
    if (!has_unreported_ || Clock::now() < next_report_) return;
    const Clock::time_point start = Clock::now();
    out_.save_report({.observations = announced_, .stats = now});
    has_unreported_ = false;
    next_report_ =
        Clock::now() + std::max<Clock::duration>(kReportInterval, 50 * (Clock::now() - start));
  }

  void note_progress(const Stats& now) {
    timeline_.push_back({.seconds = now.seconds,
                         .calls = now.calls,
                         .functions_ok = now.functions_ok,
                         .findings = finding_count_});
  }

  void save_news() {
    for (; saved_entries_ < state_.corpus.size(); ++saved_entries_) {
      const std::string_view entry = state_.corpus.at(saved_entries_);
      // The newest may still be being written.
      if (entry.empty() && running_jobs_ > 0 &&
          saved_entries_ + options_.jobs >= state_.corpus.size())
        break;
      if (!entry.empty()) out_.save_corpus_entry(entry);
    }
    std::vector<Observation> news = commons_.store.take_news();
    for (Observation& observation : news) {
      out_.save_files(observation);
      listener_.on_observation(observation);
      const auto [place, is_new] = places_.try_emplace(observation.id, announced_.size());
      (is_new ? announced_.emplace_back() : announced_[place->second]) = std::move(observation);
    }
    if (news.empty()) return;
    has_unreported_ = true;
    finding_count_ = std::ranges::count_if(findings_of(announced_), [](const Finding& finding) {
      return finding.lead().status != Status::Old;
    });
  }

  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  Stats stats() const {
    Stats stats{.seconds = seconds(),
                .programs = state_.experience.programs,
                .functions_total = api_.available_functions(),
                .crashes = commons_.crashes,
                .corpus = state_.corpus.size()};
    for (size_t i = 0; i < api_.functions.size(); ++i) {
      const Function& function = api_.functions[i];
      const FunctionExperience& known = state_.experience.functions[i];
      if (function.is_helper) continue;
      stats.add_function(function.name, known.calls, known.successes);
      const std::string_view error = first_line(known.commonest_error.text.view());
      if (known.successes == 0 && !error.empty()) stats.commonest_errors[function.name] = error;
      if (function.is_available && !function.is_callable() && !function.is_service)
        ++stats.functions_skipped;
      if (options_.base != nullptr && options_.base->changes.functions[i] != Change::None &&
          !function.is_service)
        stats.changed.insert(function.name);
    }
    return stats;
  }

  Report final_report() {
    Report report{.observations = commons_.store.observations(),
                  .stats = stats(),
                  .fixed = commons_.store.fixed()};
    for (const Observation& accepted : options_.accepted) report.tried_ids.insert(accepted.id);
    for (const auto& [place, refusal] : commons_.refusals) report.refusals.push_back(refusal);
    note_progress(report.stats);
    report.stats.timeline = timeline_;
    for (size_t edge = 0; edge < std::min(state_.edge_count.load(), state_.edges_taken.size());
         ++edge)
      report.edges_taken.push_back(state_.edges_taken[edge]);
    for (Job& job : jobs_) report.stats.unconfirmed += job.triage().dismissed();
    std::set<std::string> stopped;
    for (size_t i = 0; i < api_.functions.size(); ++i) {
      if (state_.experience.functions[i].crashes > 0) stopped.insert(api_.functions[i].name);
    }
    report.stats.shortfall = shortfall_of(api_, report, stopped);
    return report;
  }

  const Api& api_;
  const OutputFolder& out_;
  const CampaignOptions& options_;
  const CampaignListener& listener_;
  Commons commons_;
  SearchState& state_ = *commons_.state;
  std::deque<Job> jobs_;
  Clock::time_point start_ = Clock::now();

  // Of the supervising thread.
  bool is_searching_ = false;
  Clock::time_point next_report_;
  Clock::time_point next_look_;
  std::vector<Observation> announced_;
  std::map<std::string, size_t> places_;  // Among those, by id.
  size_t finding_count_ = 0;
  bool has_unreported_ = false;
  std::vector<Progress> timeline_;
  size_t saved_entries_ = 0;

  std::mutex mutex_;
  std::condition_variable job_finished_;
  std::atomic<size_t> running_jobs_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr error_;
};

}  // namespace

Report run_campaign(const PreparedTarget& target, const OutputFolder& out,
                    const CampaignOptions& options, const CampaignListener& listener) {
  return Campaign(target, out, options, listener).run();
}

}  // namespace bindsan
