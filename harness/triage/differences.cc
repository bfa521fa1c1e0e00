#include "harness/triage/differences.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "harness/support/text.h"
#include "harness/triage/minimizer.h"

namespace bindsan {
namespace {

constexpr Fill kUsual;
constexpr Fill kAltered{.altered_allocations = UINT32_MAX, .alters_stack = true};

bool is_read(const Api& api, const Call& call) {
  return std::ranges::count(api.handles, call.function, &HandleType::read) > 0;
}

bool has_finished(const Execution& execution) { return !execution.fault && !execution.is_fatal; }

// Blanks the words of a result that two runs of one side do not agree on, such as a time.
void mask_noise(const Execution& again, Execution& usual, Execution& other) {
  const size_t count = std::min({again.results.size(), usual.results.size(), other.results.size()});
  for (size_t call = 0; call < count; ++call) {
    const std::vector<std::string_view> repeated = split(again.results[call], ' ');
    std::vector<std::string_view> ours = split(usual.results[call], ' ');
    std::vector<std::string_view> theirs = split(other.results[call], ' ');
    if (ours.size() != repeated.size() || ours.size() != theirs.size()) continue;
    for (size_t i = 0; i < ours.size(); ++i) {
      if (ours[i] != repeated[i]) ours[i] = theirs[i] = "?";
    }
    usual.results[call] = fmt::to_string(fmt::join(ours, " "));
    other.results[call] = fmt::to_string(fmt::join(theirs, " "));
  }
}

}  // namespace

Differences::Side Differences::other_side(std::string_view kind) {
  return kind == kinds::kChangedResult ? Side{base_->runner(), kUsual} : Side{runner_, kAltered};
}

// A read, or a getter that is as it was, only shows what an earlier call has done.
int Differences::function_behind(std::string_view kind, const Program& program, size_t call) const {
  List<Call> calls = slice(api_, program, call).calls;
  std::erase_if(calls, [&](const Call& earlier) {
    return is_read(api_, earlier) || api_.functions[earlier.function].releases != kNone;
  });
  if (calls.empty()) return program.calls[call].function;
  const auto changed = std::ranges::find_if(calls.rbegin(), calls.rend(), [&](const Call& earlier) {
    return kind == kinds::kChangedResult &&
           base_->changes().functions[earlier.function] != Change::None;
  });
  return changed != calls.rend() ? changed->function : calls.back().function;
}

std::optional<Differences::Difference> Differences::compare(std::string_view kind,
                                                            const Program& program,
                                                            const Execution& usual,
                                                            const Execution& other) const {
  if (!has_finished(usual) || usual.results.size() != program.calls.size()) return std::nullopt;
  const auto at = [&](size_t call, const std::string& other_value) {
    return Difference{.evidence = {.program = program,
                                   .fault = {.kind = std::string(kind),
                                             .function = function_behind(kind, program, call),
                                             .call = static_cast<int>(call)}},
                      .value = usual.results[call],
                      .other_value = other_value};
  };
  const bool is_of_memory = kind == kinds::kUninitialisedRead;
  size_t end = usual.results.size();
  // What a failed call leaves in its outputs is promised to nobody.
  for (size_t i = 0; is_of_memory && i < end; ++i) {
    if (usual.calls[i].outcome == Outcome::Error && !is_read(api_, program.calls[i])) end = i + 1;
  }
  // If the base library has a fault here, the change has mended it.
  if (is_of_memory && other.is_fatal && other.fault && !is_excess(other.fault->kind) &&
      !other.fault->is_in_background && other.fault->call >= 0 &&
      other.fault->call < std::ssize(program.calls)) {
    return at(other.fault->call, other.fault->kind);
  }
  if (!has_finished(other) || other.results.size() != usual.results.size()) return std::nullopt;
  for (size_t i = 0; i < end; ++i) {
    if (usual.results[i] != other.results[i]) return at(i, other.results[i]);
  }
  return std::nullopt;
}

std::optional<Differences::Difference> Differences::compare(std::string_view kind,
                                                            const Program& program,
                                                            const Side& usual, const Side& other,
                                                            Care care) const {
  const auto run = [&](const Side& side) {
    if (care != Care::None) side.runner.restart();
    return side.runner.run(program, {.diagnoses = care != Care::None, .fill = side.fill});
  };
  Execution first = run(usual);
  if (!has_finished(first)) return std::nullopt;
  Execution second = run(other);
  if (care == Care::WithoutNoise) mask_noise(run(usual), first, second);
  return compare(kind, program, first, second);
}

std::optional<Differences::Difference> Differences::suspect(const Program& program) {
  const Execution usual = runner_.run(program, {.fill = kUsual});
  if (!has_finished(usual)) return std::nullopt;
  const auto against = [&](std::string_view kind) {
    const Side other = other_side(kind);
    return compare(kind, program, usual, other.runner.run(program, {.fill = other.fill}));
  };
  const bool has_base = base_ != nullptr && !base_->changes().has_added_function(program);
  // Both libraries get the same bytes, so a read of them that both make is no change.
  std::optional<Difference> difference = has_base ? against(kinds::kChangedResult) : std::nullopt;
  if (std::optional<Difference> of_memory = against(kinds::kUninitialisedRead)) {
    const std::optional<Difference> on_base =
        has_base ? compare(kinds::kUninitialisedRead, program, {base_->runner(), kUsual},
                           {base_->runner(), kAltered})
                 : std::nullopt;
    of_memory->is_old = on_base && on_base->evidence.fault.call <= of_memory->evidence.fault.call;
    if (!difference || !of_memory->is_old) difference = std::move(of_memory);
  }
  return difference;
}

// A result that is random, or that holds the time, an address or a path, fails this.
bool Differences::is_steady(const Difference& difference) {
  constexpr int kRounds = 8;
  const auto& [program, fault, is_fatal] = difference.evidence;
  const auto holds_on = [&](Runner& runner) {
    const std::optional<Difference> again =
        compare(fault.kind, program, {runner, kUsual}, other_side(fault.kind), Care::WithoutNoise);
    return again && again->evidence.fault.call == fault.call && again->value == difference.value &&
           again->other_value == difference.other_value;
  };
  for (int round = 0; round < kRounds; ++round) {
    if (!holds_on(runner_)) return false;
  }
  return fault.kind != kinds::kChangedResult || holds_on(*runner_.another());
}

// Gives the other bytes to ever more of the allocations, until the result changes.
void Differences::find_unset_block(Difference& difference) {
  auto& [program, fault, is_fatal] = difference.evidence;
  const auto differs_with = [&](uint32_t count) {
    return compare(fault.kind, program, {runner_, kUsual},
                   {runner_, {.altered_allocations = count}})
        .has_value();
  };
  runner_.run(program, {.fill = kUsual});  // First uses allocate more.
  uint32_t high = runner_.run(program, {.fill = kUsual}).filled.allocations;
  const bool is_of_stack = !differs_with(high);
  for (uint32_t low = 0; !is_of_stack && high - low > 1;) {
    const uint32_t middle = low + ((high - low) / 2);
    (differs_with(middle) ? high : low) = middle;
  }
  const std::string& reader = api_.functions[program.calls[fault.call].function].name;
  fault.summary = fmt::format("{} gives {} or {}, depending on {} that nothing has written", reader,
                              difference.value, difference.other_value,
                              is_of_stack ? "a local variable" : "memory");
  if (is_of_stack) return;
  runner_.run(program, {.fill = kUsual});
  const Filled filled = runner_.run(program, {.fill = Fill{.traced_allocation = high}}).filled;
  if (filled.traced_call < 0 || filled.traced_call >= std::ssize(program.calls)) return;
  fault.stacks = {filled.traced_stack};
  if (!is_read(api_, program.calls[filled.traced_call]))
    fault.function = program.calls[filled.traced_call].function;
}

Evidence Differences::located(Difference suspected) {
  if (suspected.evidence.fault.kind == kinds::kUninitialisedRead) find_unset_block(suspected);
  return std::move(suspected.evidence);
}

std::optional<Differences::Difference> Differences::confirm(const Difference& suspected,
                                                            bool minimizes) {
  constexpr size_t kAttempts = 60;
  const Fault& sign = suspected.evidence.fault;
  uint64_t& alarms =
      false_alarms_[{sign.function, suspected.evidence.program.calls[sign.call].function}];
  if (!std::has_single_bit(++alarms)) return std::nullopt;
  const auto differs = [&](const Program& program, Care care) {
    std::optional<Difference> again =
        compare(sign.kind, program, {runner_, kUsual}, other_side(sign.kind), care);
    return again && again->evidence.fault.function == sign.function ? again : std::nullopt;
  };
  if (!differs(suspected.evidence.program, Care::Fresh)) {
    --alarms;  // It came of what earlier programs had left, which says nothing of the function.
    return std::nullopt;
  }
  std::optional<Difference> confirmed = differs(suspected.evidence.program, Care::WithoutNoise);
  if (!confirmed) return std::nullopt;
  if (minimizes) {
    const Program small = minimize(
        api_, confirmed->evidence.program, confirmed->evidence.fault.call,
        [&](const Program& candidate) { return differs(candidate, Care::None).has_value(); },
        kAttempts);
    if (std::optional<Difference> again = differs(small, Care::WithoutNoise)) confirmed = again;
  }
  if (!is_steady(*confirmed)) return std::nullopt;
  alarms = 0;
  confirmed->is_old = suspected.is_old;
  Fault& fault = confirmed->evidence.fault;
  if (fault.kind == kinds::kUninitialisedRead) {
    find_unset_block(*confirmed);
  } else {
    const Call& call = confirmed->evidence.program.calls[fault.call];
    const bool names_call = call.function != fault.function && !is_read(api_, call);
    fault.summary =
        fmt::format("{}gives {}, where the base library gives {}",
                    names_call ? "after it, " + api_.functions[call.function].name + " " : "",
                    confirmed->value, confirmed->other_value);
  }
  return confirmed;
}

}  // namespace bindsan
