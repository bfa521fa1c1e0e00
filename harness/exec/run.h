// What running a program gives.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/exec/error_text.h"
#include "harness/finding/fault.h"
#include "harness/program/trace.h"

namespace bindsan {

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

// Which fresh memory gets other bytes than usual. Allocations are counted over a whole run.
struct Fill {
  uint32_t altered_allocations = 0;  // So many of the first.
  bool alters_stack = false;
  uint32_t traced_allocation = 0;  // If positive, Filled says where that one is made.
};

struct Filled {
  uint32_t allocations = 0;
  int traced_call = kNone;
  Stack traced_stack;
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
  Filled filled;                 // If there is a Fill.
  CallError latest_error;
  std::optional<Fault> fault;
  std::optional<Fault> refusal;  // The run is then abandoned.
  bool is_abandoned = false;     // A correct host could not have gone on.
  bool is_leak_excused = false;  // The host has dropped a handle that it may still have owned.
  bool may_leak = false;         // More memory is in use than before, or a deleter has not run.
};

// Where a run is. It may lie in shared memory, where it outlives a crash.
struct Position {
  std::atomic<uint64_t> calls_started;
  std::atomic<int> call;       // As in Fault.
  std::atomic<int> function;   // kNone outside a program.
  std::atomic<int> latest;     // The function of the latest call, of any program.
  std::atomic<int> finalized;  // The latest function that the finalizer thread has called.
};

}  // namespace bindsan
