// Whether a binding fits the libraries that load with it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/finding/observation.h"
#include "harness/scan/linking.h"
#include "harness/support/files.h"

namespace bindsan {

// A finding if the library was built for another C++ ABI, or another version of a dependency.
std::optional<Observation> find_abi_mismatch(const Linkage& linkage);

// Throws InputError for such a finding, since no call of that library would mean anything.
void require_matching_abi(const fs::path& library);

}  // namespace bindsan
