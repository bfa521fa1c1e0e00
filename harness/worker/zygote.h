#pragma once

#include <functional>

#include "harness/support/files.h"

namespace bindsan {

// Returns only in a new process, which may confine itself. The old one stays to clean up: when the
// new one ends, or the supervisor at `socket` goes, it leaves no process and no `scratch` behind.
void leave_janitor(int socket, const fs::path& scratch);

struct ChildWork {
  std::function<void()> prepare;  // Optional. It must not talk to the supervisor.
  std::function<void()> serve;    // Does not return.
  size_t spares = 0;              // So many children prepare themselves ahead of their turn.
};

// Has a child serve, and another whenever the supervisor at `socket` asks. Each finds nothing in
// `scratch` but the target file.
[[noreturn]] void fork_children(int socket, const fs::path& scratch, const ChildWork& work);

}  // namespace bindsan
