#pragma once

#include <string>

#include "harness/support/files.h"

namespace bindsan::watch {

// The assembly that .NET hosts load at their start. It is compiled when it is first needed, by the
// SDK of `program` if that is dotnet, and otherwise by the one on PATH. Throws InputError.
fs::path dotnet_agent_assembly(const std::string& program);

}  // namespace bindsan::watch
