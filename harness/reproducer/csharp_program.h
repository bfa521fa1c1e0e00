#pragma once

#include "harness/finding/observation.h"
#include "harness/program/program.h"

namespace bindsan {

// Gives a finding of an assembly a whole program in C#, and a case for xunit. Each fails while the
// bug is there, and passes once the calls work or throw. `files` has the content of each of
// Api::files.
void add_csharp_program(const Api& api, const Program& program,
                        const std::vector<std::string>& files, Observation& finding);

}  // namespace bindsan
