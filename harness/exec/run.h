// What running a program gives.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/exec/error_text.h"
#include "harness/finding/fault.h"

namespace bindsan {

enum class Outcome : uint8_t {
  Skipped,  // A correct host could not make the call: a handle is absent, or a length is absurd.
  Ok,
  Error,
};

struct CallRecord {
  int function = kNone;
  Outcome outcome = Outcome::Skipped;
  uint32_t allocations = 0;
  uint32_t microseconds = 0;  // Divided by the slowness of the device.
  uint32_t listed_handles = 0;
};

// That a function has succeeded, or has done so through some operator.
struct Feature {
  bool is_operator = false;
  uint64_t hash = 0;
  int call = 0;
};

// What a call gave back, apart from handles, in the order of its outputs.
struct CallTrace {
  Outcome outcome = Outcome::Skipped;
  std::string error;
  std::vector<double> numbers;
  std::vector<std::string> strings;
  size_t handles = 0;
  uint32_t allocations = 0;
};

struct CallError {
  int function = kNone;
  uint64_t site = 0;
  ErrorText text;
};

struct Run {
  // The program's calls up to any fault, then the releases at the end.
  std::vector<CallRecord> calls;
  std::vector<Feature> features;
  std::vector<CallTrace> trace;  // Of the program's calls, if diagnosing.
  CallError latest_error;
  std::optional<Fault> fault;
  bool is_abandoned = false;     // A correct host could not have gone on.
  bool is_leak_excused = false;  // The host has dropped a handle that it may still have owned.
  bool may_leak = false;         // More memory is in use than before, or a deleter has not run.
};

// Where a run is. It may lie in shared memory, where it outlives a crash.
struct Position {
  std::atomic<uint64_t> calls_started;
  std::atomic<int> call;       // As in Fault.
  std::atomic<int> function;   // kNone outside a program.
  std::atomic<int> finalized;  // The latest function that the finalizer thread has called.
};

}  // namespace bindsan
