#pragma once

#include <string>

#include "harness/api/target.h"

namespace bindsan {

// The table of harness/watch/signatures.h for a binding whose headers are at hand. It leaves out
// the functions that the rules of harness/profiles/packaged/torchsharp.toml cannot describe.
std::string signature_table(const Target& target);

}  // namespace bindsan
