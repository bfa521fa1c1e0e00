#include "harness/generator/experience.h"

#include <algorithm>

namespace bindsan {
namespace {

constexpr uint64_t kSlowMicroseconds = 1000;
constexpr uint64_t kVerySlowMicroseconds = 30'000;
constexpr uint64_t kQuickProgramMicroseconds = 200;
constexpr uint64_t kCrashMicroseconds = 25'000;
constexpr uint32_t kMostDoublings = 5;
constexpr uint32_t kTellingCrashes = 2;

}  // namespace

void FunctionExperience::note_accepted(std::span<const int64_t> shape, const Dtype& dtype) {
  constexpr int64_t kLargestExtent = 16;
  AcceptedTensor tensor{.rank = static_cast<uint8_t>(shape.size())};
  // An empty tensor gets past most checks, and teaches nothing.
  const auto is_ordinary = [](int64_t extent) { return extent > 0 && extent <= kLargestExtent; };
  if (shape.size() > tensor.extents.size() || !std::ranges::all_of(shape, is_ordinary)) return;
  std::ranges::copy(shape, tensor.extents.begin());
  dtype.name.copy(tensor.dtype.data(), tensor.dtype.size() - 1);
  accepted[accepted_count++ % accepted.size()] = tensor;
}

// A program takes about 200 us, so this keeps the loss to a fifth of the time if one function in
// twenty-five is costly. Among a few favourites, each has its turn much sooner.
uint64_t Experience::rest_for(int function, uint64_t microseconds, size_t function_count) const {
  const bool is_favourite = function != kNone && functions[function].is_favourite;
  return microseconds * (is_favourite ? favourite_count.load() : function_count) / 1000 /
         slowness();
}

uint64_t Experience::slowness() const {
  return std::max<uint64_t>(usual_microseconds / kQuickProgramMicroseconds, 1);
}

void Experience::add_favourite(int function) {
  if (functions[function].is_favourite.exchange(true)) return;
  functions[function].rests_until = 0;
  favourites[favourite_count] = function;
  ++favourite_count;
}

void Experience::note_run(const Api& api, const Program& program, const Run& run) {
  for (size_t i = 0; i < program.calls.size(); ++i) {
    const Call& call = program.calls[i];
    if (run.calls[i].outcome == Outcome::Skipped ||
        api.functions[call.function].builtin != Builtin::None)
      continue;
    const bool has_succeeded = run.calls[i].outcome == Outcome::Ok;
    functions[call.function].crash_traits.note_return(call, has_succeeded);
    if (!has_succeeded || !functions[call.function].is_choosy()) continue;
    for (const Value& argument : call.args) vocabulary.note_accepted(call.function, argument.text);
  }
  uint64_t spent = 0;
  for (const CallRecord& call : run.calls) {
    if (call.outcome == Outcome::Skipped) continue;
    spent += call.microseconds;
    // It is no call of the library, and does not count as one.
    if (api.functions[call.function].builtin != Builtin::None) continue;
    FunctionExperience& function = functions[call.function];
    function.calls.fetch_add(1, std::memory_order_relaxed);
    if (call.outcome == Outcome::Ok) {
      function.successes.fetch_add(1, std::memory_order_relaxed);
      function.listed_handles.store(call.listed_handles, std::memory_order_relaxed);
      function.allocations.store(call.allocations, std::memory_order_relaxed);
    }
    if (call.microseconds > kVerySlowMicroseconds) ++function.very_slow_calls;
    if (call.microseconds > kSlowMicroseconds * slowness()) {
      function.rests_until =
          std::max(function.rests_until.load(),
                   programs + rest_for(call.function, call.microseconds, api.functions.size()));
    }
  }
  // A running mean, which one very slow call does not sway.
  constexpr uint64_t kMemory = 64;
  const uint64_t usual = usual_microseconds;
  usual_microseconds =
      ((usual * (kMemory - 1)) + std::min(spent, 8 * std::max(usual, kQuickProgramMicroseconds))) /
      kMemory;
  const CallError& error = run.latest_error;
  if (error.function != kNone) vocabulary.note_error(error.text.view());
  if (error.function == kNone || functions[error.function].successes > 0) return;
  FunctionExperience& failed = functions[error.function];
  if (failed.error_votes <= 0) failed.commonest_error = error;
  failed.error_votes += failed.commonest_error.site == error.site ? 1 : -1;
}

bool Experience::dares(const Program& program, Random& random) const {
  constexpr uint32_t kMostWary = 20;
  uint32_t crashes = 0;
  for (const Call& call : program.calls) {
    const FunctionExperience& known = functions[call.function];
    if (known.crashes > 0) crashes = std::max(crashes, known.crash_traits.crashes_like(call));
  }
  return crashes < kTellingCrashes ||
         random.below(size_t{1} << std::min(2 * crashes, kMostWary)) == 0;
}

void Experience::note_crash(const Call& call, size_t function_count) {
  FunctionExperience& crashed = functions[call.function];
  crashed.crash_traits.note_crash(call);
  if (crashed.crash_traits.crashes_like(call) < kTellingCrashes)
    note_crash(call.function, /*out_of_memory=*/false, function_count);
}

void Experience::note_crash(int function, bool out_of_memory, size_t function_count) {
  FunctionExperience& crashed = functions[function];
  ++crashed.calls;
  const uint64_t rest =
      rest_for(out_of_memory ? kNone : function, kCrashMicroseconds, function_count);
  if (out_of_memory) {
    // Any function may crash then, and is sound otherwise.
    failing_allocations_rest_until = programs + (rest / 10);
  } else {
    crashed.rests_until = programs + (rest << std::min(crashed.crashes++, kMostDoublings));
  }
}

}  // namespace bindsan
