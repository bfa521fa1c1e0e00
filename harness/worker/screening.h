// Runs many programs with every oracle in one go, and stops at the first that shows anything. Most
// of a corpus shows nothing, and then costs neither a process nor a word with the supervisor.
#pragma once

#include "harness/exec/executor.h"
#include "harness/worker/protocol.h"

namespace bindsan {

// Counts in the mailbox. The reply has the fault at which it has stopped, if there is one.
Reply screen(const Api& api, Executor& executor, Mailbox& mailbox, const Task& task);

}  // namespace bindsan
