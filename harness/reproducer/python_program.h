// Writes the finding of an operator as Python that needs nothing of bindsan.
#pragma once

#include <string>

#include "harness/finding/observation.h"
#include "harness/program/program.h"

namespace bindsan {

// Gives the finding a program that fails while the bug is there, and exits with 0 once the call is
// right or is refused with an error; and a case for pytest that runs it.
void add_python_program(const Api& api, const std::string& library, const Program& program,
                        Observation& finding);

}  // namespace bindsan
