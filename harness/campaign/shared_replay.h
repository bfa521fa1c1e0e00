// Replays many programs in few processes, to find those that need a closer look.
#pragma once

#include <map>
#include <vector>

#include "harness/triage/witness.h"
#include "harness/worker/worker.h"

namespace bindsan {

struct SharedReplay {
  std::vector<bool> has_passed;   // By program. It has shown nothing, with every oracle.
  std::vector<CallRecord> calls;  // Of those.
  // By program. It may have needed what those before it have left, and so not show alone.
  std::map<size_t, Sighting> faults;
};

// None of them fails an allocation. A null one is left out.
SharedReplay replay_in_shared_processes(const Api& api, Worker& worker,
                                        const std::vector<const Program*>& programs);

}  // namespace bindsan
