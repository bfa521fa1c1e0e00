// One call of the binding, from its arguments to its results.
#pragma once

#include "harness/exec/host.h"
#include "harness/exec/results.h"
#include "harness/program/program.h"

namespace bindsan {

// Makes a call of the program, and adds it to host.run.
void invoke(Host& host, const Call& call);

// Calls a function that takes just one handle, on the host's own account. `owner` is the call of
// the program that answers for what it allocates, if any.
Results invoke_on(Host& host, int function, int entry, int owner = kNone);

// A new owned handle to the same object, or kNone.
int copy_handle(Host& host, int entry, int owner = kNone);

// Releases the handles from that ledger entry on, adding the calls to host.run, and then takes back
// the loans from that one on.
void release_all(Host& host, int first_entry, int first_loan);

}  // namespace bindsan
