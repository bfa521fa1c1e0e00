#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "harness/finding/fault.h"
#include "harness/support/process.h"

namespace bindsan {

// Names frames with one long-lived llvm-symbolizer, and asks it about each address only once.
// Thread-safe.
class Symbolizer {
 public:
  Symbolizer();

  // A frame with inlined calls becomes several, innermost first.
  void symbolize(Stack& stack);

 private:
  std::vector<Frame> look_up(const Frame& frame);
  std::string read_line();

  std::mutex mutex_;
  Descriptor socket_;
  std::optional<Process> process_;
  std::string unread_;
  std::map<std::pair<std::string, uint64_t>, std::vector<Frame>> known_;
};

}  // namespace bindsan
