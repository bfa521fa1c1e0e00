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
  void note_return(const Call& call);
  void note_crash(const Call& call);
  // How many calls that are like this one in some argument have crashed, with none returning.
  uint32_t crashes_like(const Call& call) const;

 private:
  static constexpr uint8_t kHasReturned = 255;

  std::array<std::atomic<uint8_t>, 256> crashes_;
};

}  // namespace bindsan
