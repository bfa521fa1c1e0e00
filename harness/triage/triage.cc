#include "harness/triage/triage.h"

#include <algorithm>

#include "harness/exec/leak_probe.h"
#include "harness/program/scope.h"
#include "harness/reproducer/reproducer.h"
#include "harness/triage/attribution.h"
#include "harness/triage/diagnosis.h"
#include "harness/triage/minimizer.h"

namespace bindsan {
namespace {

bool needs_leak_probe(const std::string& kind) {
  return is_leak(kind) || kind == kinds::kDeleterMissed;
}

// A search does not record where blocks were allocated and freed, which blame may rest on.
bool depends_on_heap_stacks(const Fault& fault) {
  return !fault.breaks_contract &&
         (is_leak(fault.kind) ||
          (fault.memory == Memory::Other &&
           (fault.kind == kinds::kUseAfterFree || fault.kind == kinds::kDoubleFree ||
            fault.kind == kinds::kBufferOverflow || fault.kind == kinds::kAllocatorMismatch)));
}

// Each attempt that still crashes costs a process, which is dear on a GPU, and each that still
// hangs, seconds.
size_t attempts_for(const Execution& execution, const std::string& kind, Device device) {
  if (is_excess(kind)) return 4;
  if (is_gpu(device) && (execution.is_fatal || kind == kinds::kDeviceFault)) return 6;
  return execution.is_fatal ? 40 : 200;
}

std::string family_of(const Finding& finding) {
  return is_leak(finding.kind) ? kinds::kLeak : finding.kind;
}

// The functions at fault without a failed allocation, by family.
using Culprits = std::map<std::string, std::set<std::string>>;

// Whether a finding only repeats others.
bool is_implied(const Finding& finding, Culprits& culprits) {
  // An object that a function hands over wrongly is sooner or later freed too early.
  if ((finding.kind == kinds::kUseAfterFree || finding.kind == kinds::kDoubleFree) &&
      (culprits[kinds::kDoubleOwnership].contains(finding.function) ||
       culprits[kinds::kBorrowedHandle].contains(finding.function))) {
    return true;
  }
  const std::set<std::string>& at_fault = culprits[family_of(finding)];
  // A function that throws or leaks on any error does so without memory too.
  if (finding.out_of_memory) {
    return at_fault.contains(finding.function) &&
           std::ranges::includes(at_fault, finding.other_functions);
  }
  // A deleter seems to run too early if a view is made that does not keep its base alive.
  const auto is_needed = [&](const std::string& function) {
    return function != finding.function &&
           finding.program.find(" " + function + "(") != std::string::npos;
  };
  return finding.is_early_deleter && std::ranges::any_of(at_fault, is_needed);
}

Execution run_fresh(Worker& worker, const Program& program) {
  worker.restart();
  return worker.run(program, {.diagnoses = true, .leak_rounds = kConfirmingLeakRounds});
}

// The oracles give the same verdict every time, but a crash can depend on the heap or on a thread.
void count_reproductions(Worker& worker, const Program& program, Finding& finding) {
  constexpr uint32_t kAttemptsIfSteady = 2;
  constexpr uint32_t kAttempts = 10;
  for (; finding.attempts <
         (finding.reproductions == finding.attempts ? kAttemptsIfSteady : kAttempts);
       ++finding.attempts) {
    if (run_fresh(worker, program).fault) ++finding.reproductions;
  }
}

}  // namespace

Finding Triage::identify(Fault fault) {
  for (Stack& stack : fault.stacks) symbolizer_.symbolize(stack);
  return diagnose(target_.api(), target_.library(), fault);
}

Triage::Evidence Triage::confirm(Worker& worker, const Program& program) {
  Evidence evidence{.program = program, .execution = run_fresh(worker, program)};
  const std::optional<Fault>& fault = evidence.execution.fault;
  if (!fault || fault->breaks_contract || fault->call < 1 ||
      (!is_stray_access(fault->kind) && !is_corruption(fault->kind))) {
    return evidence;
  }
  Evidence checked{.program = with_reads(target_.api(), program, fault->call)};
  if (std::ssize(checked.program.calls) == fault->call) return evidence;
  checked.execution = run_fresh(worker, checked.program);
  const std::optional<Fault>& earlier = checked.execution.fault;
  const bool is_news = earlier && is_corruption(earlier->kind) &&
                       (earlier->kind != fault->kind || earlier->function != fault->function);
  return is_news ? checked : evidence;
}

Triage::Evidence Triage::confirm_by_repeating(Worker& worker, const Program& program,
                                              const Fault& fault) {
  constexpr size_t kMostTimes = 5000;
  const Api& api = target_.api();
  Evidence evidence{.program = repeated(
                        api, program,
                        std::min({kMostTimes, kMostVariables / std::max(1, variable_count(program)),
                                  kLargestProgram / 2 / format_program(api, program).size()}))};
  if (evidence.program.calls.empty()) return {};
  worker.restart();
  const std::optional<Fault> again = worker.run(evidence.program, {}).fault;
  if (!again || again->kind != fault.kind || again->function != fault.function) return {};
  if (again->call != kNone) evidence.program.calls.resize(again->call + 1);
  evidence.execution = run_fresh(worker, evidence.program);
  return evidence;
}

Triage::Evidence Triage::minimized(Worker& worker, const Evidence& confirmed) {
  const Fault& fault = confirmed.execution.fault.value();
  const Finding original = identify(fault);
  const auto is_same_bug = [&](const Execution& execution) {
    return execution.fault && execution.fault->kind == fault.kind &&
           execution.fault->function == fault.function &&
           identify(*execution.fault).id == original.id;
  };
  // Attempts that share a process are quicker, but their result may not stand alone.
  for (const bool shares_process : {true, false}) {
    const auto still_fails = [&](const Program& candidate) {
      if (!shares_process) worker.restart();
      return is_same_bug(
          worker.run(candidate, {.leak_rounds = needs_leak_probe(fault.kind) ? 1 : -1}));
    };
    Evidence small{
        .program = minimize(target_.api(), confirmed.program, fault.call, still_fails,
                            attempts_for(confirmed.execution, fault.kind, target_.api().device))};
    if (small.program == confirmed.program) break;
    small.execution = run_fresh(worker, small.program);
    if (is_same_bug(small.execution)) return small;
  }
  return confirmed;
}

Finding Triage::conclude(Worker& worker, const Evidence& evidence, bool is_minimal) {
  Fault fault = evidence.execution.fault.value();
  const bool is_early_deleter = fault.kind == kinds::kUseAfterFree && fault.breaks_contract;
  if (is_minimal) attribute_lifetime_bug(target_.api(), evidence.program, fault);
  if (identify(fault).blame == Blame::Runtime) {
    attribute_to_failed_call(
        target_.api(), evidence.program,
        [&](const Program& program) { return run_fresh(worker, program); }, fault);
  }
  Finding finding = identify(std::move(fault));
  finding.is_early_deleter = is_early_deleter;
  finding.program = format_program(target_.api(), evidence.program);
  finding.device = device_used_by(target_.api(), evidence.program);
  finding.handles = draw_handle_lives(target_.api(), evidence.program);
  std::call_once(has_files_, [&] { files_ = worker.sample_files(); });
  finding.reproducer = write_reproducer(
      target_.api(), {target_.library(), target_.headers(), files_}, finding, evidence.program);
  finding.test_case = write_test_case(finding);
  return finding;
}

Triage::Replay Triage::replay(Worker& worker, const Program& program) {
  Evidence evidence = confirm(worker, program);
  const std::optional<Fault>& fault = evidence.execution.fault;
  if (!fault || identify(*fault).is_benign) return {.execution = evidence.execution};
  const bool minimizes = may_be_lifetime_bug(target_.api(), evidence.program, *fault);
  return {
      .execution = evidence.execution,
      .finding = conclude(worker, minimizes ? minimized(worker, evidence) : evidence, minimizes)};
}

Finding* Triage::find_twin(const Finding& finding) {
  const auto known = std::ranges::find_if(findings_, [&](const auto& entry) {
    return entry.first == finding.id || (finding.site != 0 && entry.second.site == finding.site);
  });
  if (known == findings_.end()) return nullptr;
  known->second.join(finding);
  return &known->second;
}

bool Triage::note_if_known(const Finding& finding) {
  const std::scoped_lock lock(mutex_);
  return finding.is_benign || find_twin(finding) != nullptr || investigated_.contains(finding.id);
}

bool Triage::add(const Finding& finding) {
  const std::scoped_lock lock(mutex_);
  return find_twin(finding) == nullptr && findings_.emplace(finding.id, finding).second;
}

Triage::Verdict Triage::investigate(Worker& worker, const Fault& fault, const Program& program) {
  const Finding sign = identify(fault);
  if (!depends_on_heap_stacks(fault) && note_if_known(sign)) return {.is_confirmed = true};
  if (const std::scoped_lock lock(mutex_); confirmed_signs_.contains(sign.id))
    return {.is_confirmed = true};
  // What the fresh process shows is the truth, even where it is another fault.
  Evidence confirmed = confirm(worker, program);
  // A crash that depends on the heap or on a thread may need another try.
  int retries = is_leak(fault.kind) || is_excess(fault.kind) ? 0 : 2;
  while (!confirmed.execution.fault && retries-- > 0) confirmed = confirm(worker, program);
  const bool accumulates = !confirmed.execution.fault && fault.call >= 0 &&
                           !program.calls.empty() && !needs_leak_probe(fault.kind) &&
                           !is_excess(fault.kind);
  if (accumulates) {
    const size_t call = std::min<size_t>(fault.call, program.calls.size() - 1);
    confirmed = confirm_by_repeating(worker, slice(target_.api(), program, call), fault);
  }
  if (!confirmed.execution.fault) return {};
  const Finding symptom = identify(*confirmed.execution.fault);
  if (const std::scoped_lock lock(mutex_); symptom.kind == sign.kind &&
                                           symptom.function == sign.function &&
                                           !symptom.is_benign && depends_on_heap_stacks(fault)) {
    confirmed_signs_.insert(sign.id);
  }
  if (note_if_known(symptom)) return {.is_confirmed = true};
  {
    const std::scoped_lock lock(mutex_);
    if (!investigated_.insert(symptom.id).second) return {.is_confirmed = true};
  }
  const Evidence small = accumulates ? confirmed : minimized(worker, confirmed);
  Finding finding = conclude(worker, small, /*is_minimal=*/!accumulates);
  if (small.execution.is_fatal && !is_excess(finding.kind))
    count_reproductions(worker, small.program, finding);
  return {.is_confirmed = true, .finding = add(finding) ? std::optional(finding) : std::nullopt};
}

std::vector<Finding> Triage::findings() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Finding> all;
  all.reserve(findings_.size());
  Culprits culprits;
  for (const auto& [id, finding] : findings_) {
    if (!finding.out_of_memory) culprits[family_of(finding)].insert(finding.function);
  }
  for (const auto& [id, finding] : findings_) {
    if (!is_implied(finding, culprits)) all.push_back(finding);
  }
  sort_findings(all);
  return all;
}

}  // namespace bindsan
