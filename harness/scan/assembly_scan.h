#pragma once

#include <set>

#include "harness/api/target.h"
#include "harness/support/files.h"

namespace bindsan {

// Has the target called through the public API of that .NET assembly. Its declarations, if it has
// any, then describe the C functions beneath. Throws InputError.
void add_assembly(Target& target, const fs::path& assembly);

// The target with an older build of its assembly, and with the library that lies beside that one as
// its own does beside the newer. Throws InputError.
Target with_base_assembly(Target target, const fs::path& assembly);

// As in ManagedMember. Throws InputError.
std::set<std::string> member_keys(const Assembly& assembly);

}  // namespace bindsan
