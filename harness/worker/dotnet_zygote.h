// Forks a process that has the .NET runtime in it.
//
// Only the thread that forks lives on in the child. Without tiered compilation, a background
// collector and diagnostics, the one thread of its own that the runtime needs is the finalizer's.
// So that is the one to fork, from inside a finalizer. In the child it returns to its usual work,
// and a new thread runs the programs. The old main thread has no managed frame, and so is never
// missed.
#pragma once

#include "harness/exec/dotnet_host.h"
#include "harness/worker/zygote.h"

namespace bindsan {

// As fork_children.
[[noreturn]] void fork_dotnet_children(DotnetHost& dotnet, int socket, const fs::path& scratch,
                                       const ChildWork& work);

}  // namespace bindsan
