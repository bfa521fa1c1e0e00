#pragma once

#include "harness/support/files.h"

namespace bindsan {

// Whether both would load libraries of the same content, in the same order. Runs none of them.
bool load_the_same(const fs::path& library, const fs::path& base);

}  // namespace bindsan
