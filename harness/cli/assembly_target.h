#pragma once

#include "harness/scan/scan.h"

namespace bindsan {

// The target that the options name, called through that .NET assembly. It needs no header, but
// without one it is not known what the wrapper does with handles. Throws InputError.
Target assembly_target(const TargetOptions& options, const fs::path& assembly);

}  // namespace bindsan
