#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/watch/session_folder.h"

namespace bindsan::watch {

// Runs `command` with our input and output, passes on the signals that are sent to us, and returns
// its status as waitpid gives it. Meanwhile, it collects the notices of `folder`. Throws
// InputError if it cannot be started.
int supervise(std::vector<std::string> command, const std::vector<std::string>& environment,
              const SessionFolder& folder, const std::function<void(const Notice&)>& on_notice);

}  // namespace bindsan::watch
