// The setting that says how returned memory is freed.
#pragma once

#include <vector>

#include "harness/api/declaration.h"
#include "harness/api/model.h"
#include "harness/api/profile.h"

namespace bindsan {

// Reads "free", "function" or "function(allocator_param)".
MemoryRelease read_memory_release(const Setting* setting, const Api& api,
                                  const std::vector<CField>& params);

}  // namespace bindsan
