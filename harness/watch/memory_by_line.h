// Turns a process's accounts, which go by origin, into what its user can act on.
#pragma once

#include "harness/report/memory_profile.h"
#include "harness/watch/explanation.h"

namespace bindsan::watch {

MemoryProfile memory_by_line(const HostProcess& process, Explainer& explainer);

// One for each line that has left handles alive in the processes that exited, the largest first.
std::vector<Observation> leaks_in(const std::vector<MemoryProfile>& profiles, const Api& api);

}  // namespace bindsan::watch
