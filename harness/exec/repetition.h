// Runs the end of a program again and again, for a benchmark. The runtime's plug-in is not loaded,
// so the binding runs as it does under a real host.
#pragma once

#include "harness/exec/host.h"

namespace bindsan {

class Repetition {
 public:
  // Makes all but the last `repeated_calls` calls. Each sample file that the program names has the
  // content `sample`. Throws InputError if a call fails.
  Repetition(Api api, const std::string& library, Program program, size_t repeated_calls,
             std::string_view sample);

  // Makes those last calls, and releases what they have made. Throws InputError if one fails.
  void run();

 private:
  void make_calls(size_t first, size_t end);

  Api api_;
  Program program_;
  size_t first_repeated_;
  TemporaryFolder scratch_;
  Position position_{};
  std::optional<Host> host_;
};

}  // namespace bindsan
