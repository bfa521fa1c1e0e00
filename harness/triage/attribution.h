// A crash often comes later than the mistake, in any of hundreds of innocent functions. These
// trace it back, so that one bug is one finding.
#pragma once

#include <functional>

#include "harness/program/program.h"
#include "harness/worker/worker.h"

namespace bindsan {

// The calls before `end`, each followed by a read of every tensor that it was given or made.
// If one of them damages a tensor, the crash now comes straight after it.
Program with_reads(const Api& api, const Program& program, int end);

using Runner = std::function<Execution(const Program&)>;

// For a crash in the runtime. A call that fails should change nothing, so if the crash needs one,
// the fault is changed to name it. Reads cannot show this where it has left a tensor too large to
// copy.
void attribute_to_failed_call(const Api& api, const Program& program, const Runner& run,
                              Fault& fault);

// Whether the program has a call before the fault that could have ended an object's life too soon.
bool may_be_lifetime_bug(const Api& api, const Program& program, const Fault& fault);

// `program` is minimal, so each of its releases is needed for the crash. The mistake was then made
// by the last call that had the released handle: it kept the object without owning it, or gave it
// a second owner. Changes the fault to say so, if that is the case.
void attribute_lifetime_bug(const Api& api, const Program& program, Fault& fault);

}  // namespace bindsan
