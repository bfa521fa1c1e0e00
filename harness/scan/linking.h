// What a binding gets when the dynamic loader links it, found without running any of it.
#pragma once

#include <string>
#include <vector>

#include "harness/support/files.h"

namespace bindsan {

struct Linkage {
  fs::path library;
  std::vector<fs::path> dependencies;  // Direct or not, as this environment finds them.
  std::vector<std::string> not_found;
  std::vector<std::string> undefined_symbols;  // Of the library itself.
  std::vector<std::string> missing_versions;   // The loader's own words.
};

// Binding its symbols takes most of the time. Throws InputError.
Linkage link_library(const fs::path& library, bool binds_symbols = true);

}  // namespace bindsan
