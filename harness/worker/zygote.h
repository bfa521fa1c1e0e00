#pragma once

#include <functional>

#include "harness/support/files.h"

namespace bindsan {

// Returns only in a new process, which may confine itself. The old one stays to clean up: when the
// new one ends, or the supervisor at `socket` goes, it leaves no process and no `scratch` behind.
void leave_janitor(int socket, const fs::path& scratch);

// Forks a child to run `serve`, which does not return, and another whenever the supervisor at
// `socket` asks. Each finds nothing in `scratch` but the target file.
[[noreturn]] void fork_children(int socket, const fs::path& scratch,
                                const std::function<void()>& serve);

}  // namespace bindsan
