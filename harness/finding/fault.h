// What went wrong in one run of a program, as the executor or a sanitizer tells it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness/api/model.h"
#include "harness/finding/kinds.h"

namespace bindsan {

// By default, a process is stopped past these.
struct Limits {
  double call_seconds = 3;
  size_t mebibytes = 1024;
};

struct Frame {
  std::string module;
  uint64_t offset = 0;
  // Known after symbolising, if at all.
  std::string symbol;
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
};

struct Stack {
  std::string title;  // What happened there: "crashed", "thrown", "freed", "allocated", "started".
  std::vector<Frame> frames;
  std::string thread;  // Only for the stacks of a watched host.
};

// Whose memory a bad access or a leak was in.
enum class Memory : uint8_t { Other, Argument, Tensor, Device };

struct Fault {
  std::string kind;
  int function = kNone;  // The one at fault, which need not be the one that was running.
  std::string summary;
  std::vector<Stack> stacks;
  int call = kNone;  // The index of the running call; kNone during the releases at the end.
  bool out_of_memory = false;  // An allocation of that call had failed.
  // The host's memory or callback was mistreated, which the runtime cannot be blamed for.
  bool breaks_contract = false;
  Memory memory = Memory::Other;
  std::string detail;  // The type of an exception, or the name of an argument.
  std::vector<std::string>
      handlers;  // The types that were to be caught where an exception was not.
  bool is_write = false;
  uint64_t leaked_bytes = 0;       // By one call.
  int freed_handle_maker = kNone;  // If the freed memory is a handle that the host still owns.
  // It came on a thread of the library's own, or between calls, so `function` is only the latest.
  bool is_in_background = false;
  // Its process has gone on after a refusal, as no real host would, so only a fresh one can tell.
  bool follows_refusal = false;
  std::string report;  // All that the sanitizer and the library printed.
};

}  // namespace bindsan
