// What an accepted observation covers: its own bug, and no other.
//
// Lines and addresses mean nothing from one build to the next. So the stored program is run on
// today's library, and what that shows is compared with other observations of the same build.
#pragma once

#include <optional>
#include <vector>

#include "harness/finding/observation.h"

namespace bindsan {

// What has come of running the program of a stored observation again.
struct Revisit {
  Observation stored;
  std::optional<Observation> today;  // The same bug, where it is now.
  bool is_fixed = false;             // The program runs cleanly, or the function is gone.
};

// For two alike faults of one program on two builds.
bool is_no_worse(const Observation& earlier, const Observation& today);

// Whether `today`, which the stored program has shown, is still the bug that it was stored for.
bool is_still(const Observation& stored, const Observation& today);

// For where no program can tell: by all the names that `stored` has, and the text of its line.
bool is_same_by_name(const Observation& stored, const Observation& met);

// The stored observation that covers `met`, or null.
const Observation* covering(const std::vector<Revisit>& accepted, const Observation& met);

}  // namespace bindsan
