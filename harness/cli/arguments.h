// Gives the options their values, from the command line and then from bindsan.toml.
#pragma once

#include <CLI/CLI.hpp>

#include "harness/support/files.h"

namespace bindsan {

// Turns "90", "30s", "5m" or "2h" into seconds.
CLI::Validator as_seconds();

CLI::Validator whole_number(uint64_t least, uint64_t most = UINT64_MAX);

// Each option of a command is a key of the file, and is taken from it unless it is on the command
// line. An option whose value is called FILE, DIR or PATH is relative to the file. A command line
// that names a target of its own leaves the file unread, unless --config names that too.
//
// Returns the file that was read, if any. Throws InputError, and CLI::Success for --help.
fs::path parse_arguments(CLI::App& app, const std::vector<std::string>& words);

}  // namespace bindsan
