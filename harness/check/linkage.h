// What a binding gets when the dynamic loader links it, found without running any of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/finding/observation.h"
#include "harness/support/files.h"

namespace bindsan {

struct Linkage {
  fs::path library;
  std::vector<fs::path> dependencies;  // Direct or not, as this environment finds them.
  std::vector<std::string> not_found;
  std::vector<std::string> undefined_symbols;  // Of the library itself.
  std::vector<std::string> missing_versions;   // The loader's own words.
};

Linkage link_library(const fs::path& library);

// A finding if the library was built for another C++ ABI, or another version of a dependency.
std::optional<Observation> find_abi_mismatch(const Linkage& linkage);

// Throws InputError for such a finding, since no call of that library would mean anything.
void require_matching_abi(const fs::path& library);

}  // namespace bindsan
