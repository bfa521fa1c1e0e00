#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/support/files.h"

namespace bindsan {

// The symbols that a library needs and those that it has, one a line. Throws InputError.
std::string dynamic_symbols(const fs::path& library);

// Why the library cannot share a process with a worker's sanitizer. Empty if it can.
std::string sanitizer_problem(const fs::path& library, std::string_view symbols);

// The names of the functions that such a list defines, without their versions.
std::vector<std::string> exported_functions(std::string_view symbols);

}  // namespace bindsan
