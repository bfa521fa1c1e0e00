#pragma once

#include <functional>

#include "harness/exec/executor.h"

namespace bindsan {

// When AddressSanitizer has reported an error and is about to end the process, calls `receive`
// with what the executor knows of it.
void explain_crashes(Executor& executor, std::function<void(const Fault&)> receive);

}  // namespace bindsan
