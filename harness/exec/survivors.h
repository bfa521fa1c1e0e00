// Tells the call that has leaked from those whose memory is only held by that leak.
#pragma once

#include <set>
#include <unordered_map>

#include "harness/exec/allocation_log.h"

namespace bindsan {

// The calls with a block of that round to which no other call's blocks lead. As in a conservative
// collector, any word that holds an address inside a block leads to it.
std::set<int> calls_with_lost_blocks(
    const std::unordered_map<const void*, AllocationLog::Allocation>& alive, int round);

}  // namespace bindsan
