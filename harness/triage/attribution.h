// A crash often comes later than the mistake, in any of hundreds of innocent functions. These
// trace it back, so that one bug is one finding.
#pragma once

#include "harness/finding/observation.h"
#include "harness/program/program.h"
#include "harness/triage/base.h"

namespace bindsan {

// The calls before `end`, each followed by a read of every tensor that it was given or made.
// If one of them damages a tensor, the crash now comes straight after it.
Program with_reads(const Api& api, const Program& program, int end);

// A call that fails should change nothing, so if the crash needs one, the fault is changed to name
// it. Reads cannot show this where it has left a tensor too large to copy, or another object.
void attribute_to_failed_call(const Api& api, const Program& program, Runner& runner, Blame blame,
                              Fault& fault);

// Whether the program has a call before the fault that could have ended an object's life too soon.
bool may_be_lifetime_bug(const Api& api, const Program& program, const Fault& fault);

// `program` is minimal, so each of its releases is needed for the crash. The mistake was then made
// by the last call that had a released handle: it kept the object without owning it, or gave it
// a second owner. Changes the fault to say so, if that is the case.
void attribute_lifetime_bug(const Api& api, const Program& program, Fault& fault);

// For a fault that is new, in a function that is as it was. `program` is minimal, so the last
// changed function that it calls is needed, and has brought it about. False if there is none.
bool attribute_to_change(const Api& api, const Program& program, const Changes& changes,
                         Fault& fault);

// For a fault outside any call of the host. It is laid on the last call of a minimal program that
// is no release, or if `minimal` is empty, on a function that its stacks name.
void attribute_background_fault(const Api& api, const Program& minimal, Fault& fault);

}  // namespace bindsan
