// What a search has learnt about each function. It is plain data with no pointers, so that it can
// lie in memory that all workers share and that outlives their crashes.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>

#include "harness/exec/run.h"
#include "harness/generator/crash_traits.h"
#include "harness/generator/vocabulary.h"
#include "harness/support/random.h"

namespace bindsan {

constexpr size_t kMostFunctions = size_t{1} << 17;

// The first tensor of a call that has succeeded. A race can only garble it.
struct AcceptedTensor {
  uint8_t rank;
  std::array<uint8_t, 6> extents;
  std::array<char, 16> dtype;  // Its name.
};

struct FunctionExperience {
  // Whether most calls fail, so that it pays to remember those that do not.
  bool is_choosy() const { return successes * 2 < calls; }
  void note_accepted(std::span<const int64_t> shape, const Dtype& dtype);

  std::atomic<uint64_t> calls;
  std::atomic<uint64_t> successes;
  std::atomic<uint64_t> next_follow_up;  // A number of successes.
  std::atomic<uint64_t> rests_until;     // A number of programs.
  std::atomic<uint32_t> crashes;
  std::atomic<uint32_t> very_slow_calls;
  std::atomic<uint32_t> repairs;  // Errors of it for which every setter was tried.
  std::atomic<bool> is_favourite;
  CrashTraits crash_traits;
  // Of its latest success.
  std::atomic<uint32_t> allocations;
  std::atomic<uint32_t> listed_handles;
  std::array<AcceptedTensor, 8> accepted;  // The latest, as a ring.
  std::atomic<uint32_t> accepted_count;
  // Until the first success, by Boyer and Moore's majority vote. A race can only garble the text.
  CallError commonest_error;
  std::atomic<int64_t> error_votes;
};

// A function that costs much time rests for a number of programs in proportion, so that crashes
// and slow calls take a bounded share of a campaign, and yet no function is given up.
struct Experience {
  void note_run(const Api& api, const Program& program, const Run& run);
  // A process was lost in this function. The rest doubles each time.
  void note_crash(int function, bool out_of_memory, size_t function_count);
  // The same for a call that is known. If its arguments are like those of earlier crashes, there is
  // no rest, since such calls are avoided.
  void note_crash(const Call& call, size_t function_count);
  // Whether to run it. The more calls like its own have crashed, the smaller its chance.
  bool dares(const Program& program, Random& random) const;
  // Most programs are then built around the favourites. For one thread at a time.
  void add_favourite(int function);

  // How many times longer than a quick one a program usually takes, as where each needs a session.
  uint64_t slowness() const;
  bool is_resting(int function) const { return functions[function].rests_until > programs; }
  bool allows_failing_allocations() const { return failing_allocations_rest_until <= programs; }

  std::atomic<uint64_t> programs;
  std::atomic<uint64_t> failing_allocations_rest_until;
  std::array<FunctionExperience, kMostFunctions> functions;
  std::atomic<uint64_t> usual_microseconds;  // Of a program.
  Vocabulary vocabulary;
  std::atomic<size_t> favourite_count;
  std::array<int, kMostFunctions> favourites;

 private:
  uint64_t rest_for(int function, uint64_t microseconds, size_t function_count) const;
};

}  // namespace bindsan
