#pragma once

#include <vector>

#include "harness/check/host_import.h"

namespace bindsan {

// The imports in these files and folders, each read as its extension says. Throws InputError.
std::vector<HostImport> read_host_imports(const std::vector<fs::path>& hosts);

std::vector<fs::path> csharp_sources_in(const std::vector<fs::path>& hosts);

}  // namespace bindsan
