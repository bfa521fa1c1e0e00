#pragma once

#include "harness/scan/code/image.h"
#include "harness/scan/code/outline.h"

namespace bindsan {

// The function's instructions, without what depends on where it or its source lies.
Outline outline_function(const Image& image, const Symbol& function);

}  // namespace bindsan
