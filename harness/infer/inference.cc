#include "harness/infer/inference.h"

#include <algorithm>
#include <utility>

#include "harness/generator/generator.h"
#include "harness/infer/profile_writer.h"
#include "harness/infer/source/revision.h"
#include "harness/worker/worker.h"

namespace bindsan {
namespace {

enum class Verdict : uint8_t { Confirmed, Refuted, Untried };

// Runs a few programs under a draft of the profile, to see whether a guess in it does harm.
class Trial {
 public:
  explicit Trial(const Target& target)
      : prepared_(target), worker_(prepared_), generator_(prepared_.api(), *experience_, random_) {}

  // Confirmed if the function has given handles twice in a row, which were then released in both
  // orders with those of its arguments, and nothing went wrong.
  Verdict try_ownership(const std::string& name) {
    constexpr int kAttempts = 12;
    constexpr int kEnoughSuccesses = 2;
    const int function = prepared_.api().find_function(name);
    int successes = 0;
    for (int i = 0; i < kAttempts && successes < kEnoughSuccesses &&
                    prepared_.api().functions[function].is_callable();
         ++i) {
      Draft draft(prepared_.api());
      if (!generator_.add_call(draft, function)) continue;
      Call again = draft.calls().back();
      draft.name_results(again);
      draft.add(again);
      const size_t last = draft.calls().size() - 1;
      for (const int variable : successes == 0 ? List<int>() : draft.live_variables()) {
        generator_.add_release(draft, variable, /*on_finalizer=*/false);
      }
      const Execution execution =
          worker_.run(draft.finish(), {.diagnoses = true, .leak_rounds = 1});
      const bool is_faulty = execution.is_fatal ||
                             (execution.fault && execution.fault->kind != kinds::kExceptionEscape);
      // A crash on the way to the call says nothing about it.
      const bool is_early = execution.fault && execution.fault->call != kNone &&
                            std::cmp_less(execution.fault->call + 1, last);
      if (is_faulty && !is_early) return Verdict::Refuted;
      if (!execution.fault && last < execution.trace.size() && execution.trace[last].handles > 0)
        ++successes;
    }
    return successes == kEnoughSuccesses ? Verdict::Confirmed : Verdict::Untried;
  }

  bool confirms_release(int handle) {
    constexpr size_t kMakersTried = 8;
    const Catalogue::ForHandle& lists = generator_.catalogue().handles[handle];
    const std::vector<int>& makers =
        lists.simple_makers.empty() ? lists.makers : lists.simple_makers;
    return std::any_of(
        makers.begin(), makers.begin() + std::min(makers.size(), kMakersTried), [&](int maker) {
          return try_ownership(prepared_.api().functions[maker].name) == Verdict::Confirmed;
        });
  }

 private:
  PreparedTarget prepared_;
  Worker worker_;
  Random random_{0};
  std::unique_ptr<Experience> experience_ = std::make_unique<Experience>();
  Generator generator_;
};

class Inference {
 public:
  Inference(const Target& target, const InferenceOptions& options)
      : target_(target),
        source_(target.declarations, options.implementation),
        survey_(source_.declarations()),
        base_(options.symbols.find("\n_ZN3c10") != std::string::npos ? "libtorch" : "tensors") {
    survey_.find_imports(target.declarations, options.symbols);
    const Profile base = parse_profile(read_profile(base_));
    survey_.has_runtime_dtypes = index_by_name(base.code_sets, "dtype") != kNone;
    source_.revise(survey_, base);
    if (options.runs_trials) choose_releases();
    rules_ = all_rules();
    if (options.runs_trials) try_ownership();
  }

  std::vector<ProfileSource> profile() const { return profile_with(rules_); }

 private:
  std::vector<InferredRule> all_rules() const {
    std::vector<InferredRule> rules;
    for (const Declaration* function : survey_.functions) {
      std::ranges::move(revise_rules(source_, survey_, *function, infer_rules(survey_, *function)),
                        std::back_inserter(rules));
    }
    return rules;
  }

  std::vector<ProfileSource> profile_with(const std::vector<InferredRule>& rules) const {
    std::vector<ProfileSource> sources = read_profile(base_);
    sources.push_back({.name = "inferred profile", .text = write_profile(survey_, rules, base_)});
    return sources;
  }

  Trial trial_with(const std::vector<InferredRule>& rules) {
    target_.profile = profile_with(rules);
    return Trial(target_);
  }

  // A name can mislead: of two functions called free and dispose, one may do nothing.
  void choose_releases() {
    for (size_t handle = 0; handle < survey_.handles.size(); ++handle) {
      std::vector<std::string>& candidates = survey_.handles[handle].releases;
      for (size_t i = 0; candidates.size() > 1 && i < candidates.size(); ++i) {
        if (trial_with(all_rules()).confirms_release(static_cast<int>(handle))) break;
        std::ranges::rotate(candidates, candidates.begin() + 1);
      }
    }
  }

  void try_ownership() {
    if (std::ranges::none_of(rules_,
                             [](const InferredRule& rule) { return rule.on_trial.has_value(); }))
      return;
    std::vector<InferredRule> bold = rules_;
    for (InferredRule& rule : bold) rule.settings = rule.on_trial.value_or(rule.settings);
    Trial trial = trial_with(bold);
    for (InferredRule& rule : rules_) {
      if (!rule.on_trial) continue;
      const Verdict verdict = trial.try_ownership(rule.function);
      if (verdict == Verdict::Confirmed) {
        rule = {.function = rule.function,
                .param = rule.param,
                .settings = *rule.on_trial,
                .certainty = Certainty::Tried};
      } else if (verdict == Verdict::Untried && rule.on_trial->empty() &&
                 !has_word(rule.function, "get,find,lookup,default,current")) {
        // A search gets further than a trial does, and a crash is then only a question.
        rule.otherwise = {std::exchange(rule.settings, {})};
        rule.doubt = "who owns it is not known, so it is taken to be the caller's";
      }
    }
  }

  Target target_;
  SourceSurvey source_;
  Survey survey_;
  std::string base_;
  std::vector<InferredRule> rules_;
};

}  // namespace

std::vector<ProfileSource> infer_profile(const Target& target, const InferenceOptions& options) {
  return Inference(target, options).profile();
}

}  // namespace bindsan
