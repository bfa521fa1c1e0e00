// What bindsan compiles on the user's machine, once, and keeps in its cache.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "harness/support/files.h"

namespace bindsan {

// The folder with the plug-ins of these names, built against that libtorch. Throws InputError.
fs::path build_plugins(const std::vector<std::string>& names, const fs::path& libtorch_folder,
                       const fs::path& include_folder, const std::string& version);

// A library that defines these symbols of Python, so that an extension loads with no interpreter.
// Each function throws, which makes an operator that needs Python fail and not crash.
fs::path build_python_stubs(const std::set<std::string>& symbols);

}  // namespace bindsan
