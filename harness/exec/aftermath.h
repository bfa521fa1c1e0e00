// What is checked after each call of the library, however it was made.
#pragma once

#include "harness/exec/host.h"
#include "harness/exec/interception.h"

namespace bindsan {

// The function that answers for the running call: its own, or the one whose object a builtin has.
int answerable_for(const Host& host, const Call& call);

// For the exception that has just left the call which `interception` watches.
void accuse_of_escape(Host& host, int function, const Interception& interception,
                      std::string_view message);

// Whether the function has forked, or closed the host's descriptors.
void check_process(Host& host, int function);

// Kernels run on after their call has returned, so without waiting here an error would be laid at
// the door of a later one. False if the GPU is lost, and then `error` says why.
bool check_gpu(Host& host, int function, const Interception& interception, ErrorText& error);

}  // namespace bindsan
