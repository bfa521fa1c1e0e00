#include "harness/watch/recording.h"

#include <numeric>
#include <set>

#include "harness/program/scope.h"
#include "harness/support/hash.h"

namespace bindsan::watch {

Recording::Recording(const Api& api, const Plan& plan, const std::vector<RecordedCall>& calls)
    : api_(api) {
  std::unordered_map<uint64_t, int> variables;  // By serial number.
  std::vector<pid_t> threads;                   // That made each variable.
  for (const RecordedCall& recorded : calls) {
    Call& call = calls_.emplace_back(
        Call{.function = plan.routines.at(recorded.routine).function, .args = recorded.args});
    const Function& function = api.functions[call.function];
    walk_arguments(api, call, [&](const Type& /*type*/, Value& value) {
      if (value.tag != Value::Tag::Variable) return;
      const auto known = variables.find(value.integer);
      value.integer = known == variables.end() ? kNone : known->second;
      call.on_finalizer = function.releases != kNone && value.integer != kNone &&
                          !api.handles[function.releases].is_thread_bound &&
                          threads[value.integer] != recorded.thread;
    });
    for (const uint64_t serial : recorded.results) {
      if (function.handle_result(call.results.size()) == nullptr) break;
      call.results.push_back(serial == 0 ? kNone : static_cast<int>(makers_.size()));
      if (serial == 0) continue;
      variables[serial] = call.results.back();
      makers_.push_back(calls_.size() - 1);
      threads.push_back(recorded.thread);
    }
  }
}

Program Recording::with_makers(std::vector<size_t> wanted, size_t most_calls,
                               bool ends_in_misuse) const {
  std::set<size_t> chosen;
  for (size_t i = 0; i < wanted.size() && chosen.size() < most_calls; ++i) {
    if (!chosen.insert(wanted[i]).second) continue;
    for (const int variable : variables_of(api_, calls_[wanted[i]])) {
      if (variable != kNone) wanted.push_back(makers_[variable]);
    }
  }
  Program program;
  for (const size_t index : chosen) program.calls.push_back(calls_[index]);
  if (ends_in_misuse) program.calls.back().misuse = true;
  repair(api_, program);
  renumber(api_, program);
  return program;
}

std::optional<Program> Recording::program_of_misuse() const {
  constexpr size_t kMostTouches = 32;
  constexpr size_t kMostCalls = 1000;
  // A borrowed handle is ended by a call on what it was made from.
  List<int> variables = variables_of(api_, calls_.back());
  if (std::ranges::count(variables, kNone) != 0) return std::nullopt;
  for (size_t i = 0; i < variables.size(); ++i) {
    const Call& maker = calls_[makers_[variables[i]]];
    const HandleResult& result = *api_.functions[maker.function].handle_result(
        std::ranges::find(maker.results, variables[i]) - maker.results.begin());
    const Value* parent = result.parent >= 0 ? &maker.args[result.parent] : nullptr;
    if (parent != nullptr && parent->tag == Value::Tag::Variable && parent->variable() != kNone)
      variables.push_back(parent->variable());
  }
  std::vector<size_t> wanted = {calls_.size() - 1};
  for (size_t i = calls_.size() - 1; i-- > 0 && wanted.size() < kMostTouches;) {
    const List<int> touched = variables_of(api_, calls_[i]);
    if (std::ranges::find_first_of(touched, variables) != touched.end()) wanted.push_back(i);
  }
  Program program = with_makers(std::move(wanted), kMostCalls, /*ends_in_misuse=*/true);
  if (program.calls.empty() || !program.calls.back().misuse) return std::nullopt;
  // If the program would be right without that word, it has lost what made the call wrong.
  Program innocent = program;
  innocent.calls.back().misuse = false;
  return validate(api_, innocent).empty() ? std::nullopt : std::optional(std::move(program));
}

std::vector<Program> Recording::seeds() const {
  constexpr size_t kStretch = 16;
  constexpr size_t kMostCalls = 48;
  constexpr size_t kMostSeeds = 256;
  std::vector<Program> seeds;
  std::set<uint64_t> seen;
  for (size_t begin = 0; begin < calls_.size() && seeds.size() < kMostSeeds; begin += kStretch) {
    std::vector<size_t> stretch(std::min(kStretch, calls_.size() - begin));
    std::iota(stretch.begin(), stretch.end(), begin);
    std::set<int> functions;
    for (const size_t index : stretch) functions.insert(calls_[index].function);
    if (!seen.insert(std::accumulate(functions.begin(), functions.end(), uint64_t{0}, hash_pair))
             .second)
      continue;
    Program program = with_makers(std::move(stretch), kMostCalls, /*ends_in_misuse=*/false);
    if (!program.calls.empty()) seeds.push_back(std::move(program));
  }
  return seeds;
}

}  // namespace bindsan::watch
