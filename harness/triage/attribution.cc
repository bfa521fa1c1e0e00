#include "harness/triage/attribution.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "harness/program/scope.h"

namespace bindsan {
namespace {

bool is_release(const Api& api, const Call& call) {
  return api.functions[call.function].releases != kNone;
}

// Those of the call, and all that earlier calls have had together with one of them.
std::set<int> relatives_of(const Api& api, const Program& program, int call) {
  const List<int> own = variables_of(api, program.calls[call]);
  std::set<int> relatives(own.begin(), own.end());
  for (size_t known = 0; std::exchange(known, relatives.size()) != relatives.size();) {
    for (const Call& earlier : std::span(program.calls).first(call)) {
      const List<int> had = variables_of(api, earlier);
      if (std::ranges::find_first_of(had, relatives) != had.end())
        relatives.insert(had.begin(), had.end());
    }
  }
  return relatives;
}

// The index of the call at fault, or kNone.
int lifetime_culprit(const Api& api, const Program& program, const Fault& fault) {
  const List<Call>& calls = program.calls;
  const bool is_of_lifetime =
      fault.kind == kinds::kUseAfterFree || fault.kind == kinds::kDoubleFree ||
      fault.kind == kinds::kInvalidAccess || fault.kind == kinds::kNullDereference;
  // Any other host releases nothing by hand.
  if (api.front_end != FrontEnd::Headers) return kNone;
  if (!is_of_lifetime || fault.breaks_contract || fault.out_of_memory || fault.is_in_background ||
      fails_an_allocation(program) || std::ranges::any_of(calls, &Call::misuse)) {
    return kNone;
  }
  const int end = fault.call == kNone ? static_cast<int>(calls.size()) : fault.call;
  const auto last_to_have = [&](const List<int>& variables, int before) {
    while (--before >= 0) {
      const List<int> had = variables_of(api, calls[before]);
      if (std::ranges::find_first_of(had, variables) != had.end()) break;
    }
    return before;
  };
  int latest = kNone;
  // A wild access may need a stranger's release only for the place that it frees in the heap.
  const bool needs_relative = fault.kind == kinds::kInvalidAccess && fault.call != kNone;
  const std::set<int> relatives =
      needs_relative ? relatives_of(api, program, end) : std::set<int>();
  for (int release = 0; release < end; ++release) {
    if (!is_release(api, calls[release])) continue;
    const List<int> released = variables_of(api, calls[release]);
    if (!needs_relative || std::ranges::find_first_of(released, relatives) != released.end())
      latest = std::max(latest, last_to_have(released, release));
  }
  if (latest != kNone) return latest;
  // No release was needed, so a call has freed a handle that it was only lent.
  if (fault.freed_handle_maker != kNone && fault.call != kNone)
    return last_to_have(variables_of(api, calls[end]), end);
  // The releases at the end are enough, and yet it takes more than making one object.
  return fault.call == kNone && end > 1 ? end - 1 : kNone;
}

}  // namespace

Program with_reads(const Api& api, const Program& program, int end) {
  Scope scope(api);
  Program result;
  for (int i = 0; i < std::min<int>(end, std::ssize(program.calls)); ++i) {
    scope.apply(result.calls.emplace_back(program.calls[i]));
    if (api.functions[program.calls[i].function].builtin != Builtin::None) continue;
    const List<int> variables = variables_of(api, program.calls[i]);
    for (const int variable : std::set(variables.begin(), variables.end())) {
      const int read = api.handles[scope.variables()[variable].handle].read;
      if (read == kNone) continue;
      Call call = call_on(api, read, variable);
      if (scope.check(call).empty()) result.calls.push_back(std::move(call));
    }
  }
  return result;
}

void attribute_to_failed_call(const Api& api, const Program& program, Runner& runner, Blame blame,
                              Fault& fault) {
  if (!is_stray_access(fault.kind) || fault.out_of_memory || fault.breaks_contract ||
      fault.call < 1)
    return;
  Program before = program;
  before.calls.resize(fault.call);
  const auto is_builtin = [&](const Call& call) {
    return api.functions[call.function].builtin != Builtin::None;
  };
  if (std::ranges::all_of(before.calls, is_builtin)) return;
  const std::vector<CallRecord> records = runner.run_fresh(before, {.diagnoses = true}).calls;
  for (int i = std::min<int>(fault.call, std::ssize(records)) - 1; i >= 0; --i) {
    const Call& call = program.calls[i];
    if (records[i].outcome != Outcome::Error || call.misuse) continue;
    // To leave out any call at all moves the heap, which a wild access may depend on.
    const List<int> given = variables_of(api, call);
    if (blame == Blame::Binding &&
        std::ranges::find_first_of(given, variables_of(api, program.calls[fault.call])) ==
            given.end())
      continue;
    Program without = program;
    without.calls.erase(without.calls.begin() + i);
    if (!validate(api, without).empty() || runner.run_fresh(without, {.diagnoses = true}).is_fatal)
      continue;
    if (blame == Blame::Runtime) {
      fault.kind = kinds::kCorruptTensorOnError;
      fault.summary = "fails, and leaves a tensor whose elements lie outside its memory";
    } else {
      fault.summary = fmt::format("after it has failed, {} {}", api.functions[fault.function].name,
                                  fault.summary);
      fault.breaks_contract = true;
    }
    fault.function = call.function;
    fault.detail.clear();
    return;
  }
}

bool may_be_lifetime_bug(const Api& api, const Program& program, const Fault& fault) {
  return lifetime_culprit(api, program, fault) != kNone;
}

void attribute_lifetime_bug(const Api& api, const Program& program, Fault& fault) {
  const int call = lifetime_culprit(api, program, fault);
  if (call == kNone) return;
  if (program.calls[call].function == fault.freed_handle_maker) {
    fault.kind = kinds::kBorrowedHandle;
    fault.summary = "hands over a handle that the library goes on to free itself";
  } else {
    fault.summary = fmt::format(
        "{}, {} {}",
        fault.freed_handle_maker == kNone ? "once one of its handles is released" : "after it",
        api.functions[fault.function].name, fault.summary);
  }
  fault.function = program.calls[call].function;
  fault.breaks_contract = true;
}

bool attribute_to_change(const Api& api, const Program& program, const Changes& changes,
                         Fault& fault) {
  const auto changed = std::ranges::find_if(
      program.calls.rbegin(), program.calls.rend(),
      [&](const Call& call) { return changes.functions[call.function] == Change::Changed; });
  if (changes.functions[fault.function] != Change::None || changed == program.calls.rend())
    return false;
  fault.summary = fmt::format("since it has changed, in {}: {}", api.functions[fault.function].name,
                              fault.summary);
  fault.function = changed->function;
  fault.breaks_contract = true;
  return true;
}

void attribute_background_fault(const Api& api, const Program& minimal, Fault& fault) {
  fault.summary = "in the background, it " + fault.summary;
  const auto last =
      std::ranges::find_if_not(minimal.calls.rbegin(), minimal.calls.rend(),
                               [&](const Call& call) { return is_release(api, call); });
  if (last != minimal.calls.rend()) {
    fault.function = last->function;
    return;
  }
  // The last stack is that of the thread's start, which says the most.
  for (const Stack& stack : fault.stacks) {
    for (const Frame& frame : stack.frames) {
      if (const int function = api.find_function(frame.symbol); function != kNone)
        fault.function = function;
    }
  }
}

}  // namespace bindsan
