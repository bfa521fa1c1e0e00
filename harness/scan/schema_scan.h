#pragma once

#include "harness/scan/scan.h"

namespace bindsan {

// What the target's library registers, as Target::schemas holds it.
std::string list_operators(const Target& target, const fs::path& libtorch_folder);

// The target for the operators that a library registers with the libtorch in that folder, or if it
// is libtorch itself, for all of its own. Throws InputError.
Target scan_operators(const TargetOptions& options, const fs::path& libtorch_folder);

}  // namespace bindsan
