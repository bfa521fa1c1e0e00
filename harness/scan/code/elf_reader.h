// Both functions throw InputError, naming the file, if it is no x86-64 shared library.
#pragma once

#include "harness/scan/code/image.h"

namespace bindsan {

Image read_image(const fs::path& library);

// A hash of all that the loader maps, but for the build id.
uint64_t hash_loaded_bytes(const fs::path& library);

}  // namespace bindsan
