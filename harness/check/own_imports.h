// Tells a host's imports from one binding apart from those from other libraries.
#pragma once

#include <vector>

#include "harness/api/model.h"
#include "harness/check/host_import.h"

namespace bindsan {

struct SortedImports {
  std::vector<HostImport> own;
  std::vector<HostImport> foreign;
  std::vector<HostImport> unread;  // Without a symbol, so they may be either.
};

SortedImports sort_imports(std::vector<HostImport> imports, const Api& api);

}  // namespace bindsan
