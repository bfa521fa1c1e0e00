#pragma once

#include <string>

#include "harness/cli/commands.h"

namespace bindsan {

// Saves the report and prints its new findings, then `counts`, which say what was tested.
ExitCode conclude(const Report& report, const OutputFolder& out, const std::string& counts);

// The same for a command that makes calls. Throws InputError in place of a pass that says nothing.
ExitCode conclude_run(Report report, const OutputFolder& out, const std::string& subject);

}  // namespace bindsan
