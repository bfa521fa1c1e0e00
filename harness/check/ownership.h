#pragma once

#include "harness/api/model.h"
#include "harness/check/signature.h"

namespace bindsan {

// The strings that the host's runtime frees, though the binding keeps them.
Discrepancies compare_ownership(const HostImport& import, const Declaration& declaration,
                                const Api& api, const fs::path& library);

}  // namespace bindsan
