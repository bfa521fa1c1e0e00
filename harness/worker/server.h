// The worker's side of the protocol.
#pragma once

#include <functional>
#include <optional>

#include "harness/exec/executor.h"
#include "harness/worker/protocol.h"

namespace bindsan {

// Serves a request to search. It keeps the running program in the mailbox, and returns after a
// while, or with a fault or a refusal that is worth a look.
using SearchHandler = std::function<Reply(uint64_t seed)>;

// Called once the target is loaded, so that every child inherits its work.
using SearchMaker = std::function<SearchHandler(const Api&, Executor&, Mailbox&)>;

// Takes the worker's command line. Loads the target in the scratch folder, which becomes the
// working folder, and serves until the supervisor goes.
[[noreturn]] void serve(std::vector<std::string> arguments, const SearchMaker& make_search);

}  // namespace bindsan
