#pragma once

#include <cstddef>
#include <functional>

#include "harness/program/program.h"

namespace bindsan {

// Whether a program still shows the same bug. It is given only valid programs.
using StillFails = std::function<bool(const Program&)>;

// Removes calls, and then simplifies values, for as long as `still_fails` agrees and at most
// `attempts` times. `failing_call` is the index of the call that showed the bug, or kNone.
Program minimize(const Api& api, Program program, int failing_call, const StillFails& still_fails,
                 size_t attempts);

}  // namespace bindsan
