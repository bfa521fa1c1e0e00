#pragma once

#include <vector>

#include "harness/support/files.h"

namespace bindsan {

// The files that would be loaded with it. Runs none of them.
std::vector<fs::path> files_loaded_with(const fs::path& library);

// Whether both would load libraries of the same content, in the same order. Runs none of them.
bool load_the_same(const fs::path& library, const fs::path& base);

}  // namespace bindsan
