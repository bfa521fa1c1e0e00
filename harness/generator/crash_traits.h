// Which arguments a function has always crashed on, such as a null bias or a mode of 2. Steering
// around just those leaves the rest of the function, and all that needs it, open to the search.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "harness/program/program.h"

namespace bindsan {

// Plain data that starts as zero bytes. A race can only make it a little less exact.
class CrashTraits {
 public:
  void note_return(const Call& call, bool has_succeeded);
  void note_crash(const Call& call);
  // How many calls that are like this one in some argument have crashed, with none returning. A
  // call that fails may not have got as far as the bug, so it counts only until one has succeeded.
  // Until any has returned, nothing tells the argument at fault from the others, and this is zero.
  uint32_t crashes_like(const Call& call) const;

 private:
  enum Return : uint8_t { None, Failure, Success };

  // One byte, since every function has a table of them.
  struct Trait {
    uint8_t crashes : 6;
    Return best_return : 2;
  };

  std::array<std::atomic<Trait>, 256> traits_;
  std::atomic<Return> best_return_;
};

}  // namespace bindsan
