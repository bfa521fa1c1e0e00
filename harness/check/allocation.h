#pragma once

#include <string>

#include "harness/support/files.h"

namespace bindsan {

// False if the machine code of `function`, and of all that it calls within `library`, shows no way
// to get memory that free() releases. True if there is one, or if a call cannot be followed.
bool may_allocate(const fs::path& library, const std::string& function);

}  // namespace bindsan
