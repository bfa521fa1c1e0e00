// Decides whose bug a fault is, and which faults are the same bug.
#pragma once

#include <string>

#include "harness/finding/finding.h"

namespace bindsan {

// The stacks of `fault` are symbolised, and `library` is the binding. The finding has no program.
Finding diagnose(const Api& api, const std::string& library, const Fault& fault);

// The id of the finding that `signature` tells from all others.
std::string finding_id(std::string_view signature);

// A C++ function's name without its return type, template arguments and parameters.
std::string short_symbol(std::string_view symbol);

}  // namespace bindsan
