// The return addresses above a call.
#pragma once

#include <vector>

#include "harness/watch/protocol.h"
#include "harness/watch/registers.h"

namespace bindsan::watch {

// Follows frame pointers, which is cheap enough for every call.
void walk_frames(const Registers& registers, Journal::Origin& origin);

// By unwind tables, which JIT code lacks, and then by frame pointers on any stack, as Go needs.
// It starts at the return address `first`, or if that is zero, here.
std::vector<uintptr_t> unwind(uintptr_t first = 0);
void unwind_frames(const Registers& registers, Journal::Origin& origin);

}  // namespace bindsan::watch
