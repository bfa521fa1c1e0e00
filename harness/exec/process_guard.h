// Notices what a call does to the process as a whole.
#pragma once

#include "harness/support/process.h"

namespace bindsan {

// Descriptors from here on are the harness's. No generated argument names one by chance.
constexpr int kFirstOwnDescriptor = 100;

// There is one in a process.
class ProcessGuard {
 public:
  ProcessGuard();

  // This process, though made by fork, is the one that runs programs.
  static void adopt();
  // Ends the process at once if it is a copy that the binding has forked. Otherwise, says whether
  // there is such a copy.
  static bool has_forked();
  bool has_lost_descriptors() const;

 private:
  Descriptor canary_;
};

}  // namespace bindsan
