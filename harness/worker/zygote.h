#pragma once

#include <functional>

#include "harness/support/files.h"

namespace bindsan {

// Forks a child to run `serve`, which does not return, and another whenever the supervisor at
// `socket` asks. Each finds nothing in `scratch` but the target file. When the supervisor goes, it
// leaves no process and no scratch folder behind.
[[noreturn]] void fork_children(int socket, const fs::path& scratch,
                                const std::function<void()>& serve);

}  // namespace bindsan
