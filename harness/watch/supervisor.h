#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/support/files.h"
#include "harness/watch/protocol.h"

namespace bindsan::watch {

// Runs `command` with our input and output, passes on the signals that are sent to us, and returns
// its status as waitpid gives it. Meanwhile, a process that sends an incident to the socket in
// `folder` waits until `on_incident` has returned. Throws InputError if it cannot be started.
int supervise(std::vector<std::string> command, const std::vector<std::string>& environment,
              const fs::path& folder, const std::function<void(const Incident&)>& on_incident);

}  // namespace bindsan::watch
