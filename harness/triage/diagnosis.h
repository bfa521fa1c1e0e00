// Decides whose bug a fault is, where it lies, and what it has in common with others.
#pragma once

#include <string>

#include "harness/finding/observation.h"

namespace bindsan {

// The stacks of `fault` are symbolised, and `library` is the binding. The observation has no
// program, and its id may be that of another one.
Observation diagnose(const Api& api, const std::string& library, const Fault& fault);

// What a fault looks like before it is traced back. It is equal for the same fault in one build.
std::string sign_of(const Observation& observation);

// The same with its rank, so that a fault which extreme integers have shown is looked into again
// when ordinary ones do.
std::string sign_with_rank(const Observation& observation);

}  // namespace bindsan
