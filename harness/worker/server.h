// The worker's side of the protocol.
#pragma once

#include <functional>
#include <optional>

#include "harness/exec/executor.h"
#include "harness/worker/protocol.h"

namespace bindsan {

// Serves a request to search. It keeps the running program in the mailbox, and returns after a
// while, or with a fault that is worth a look.
using SearchHandler =
    std::function<std::optional<Fault>(const Api&, Executor&, Mailbox&, uint64_t seed)>;

// Loads the target and serves until the supervisor goes. The working folder becomes `scratch`.
int serve(const fs::path& target_file, const fs::path& scratch, const SearchHandler& search);

}  // namespace bindsan
