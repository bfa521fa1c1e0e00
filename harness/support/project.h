// The user's project, as found from a folder in it. All paths are absolute.
#pragma once

#include "harness/support/files.h"

namespace bindsan {

constexpr const char* kConfigFile = "bindsan.toml";

// The top of the git checkout that holds `folder`. Empty if there is none.
fs::path find_repository(const fs::path& folder);

// The bindsan.toml in `folder`, or the nearest above it in the same checkout. Empty if there is
// none. Outside a checkout, what lies above may be anyone's, and is not looked at.
fs::path find_config(const fs::path& folder);

}  // namespace bindsan
