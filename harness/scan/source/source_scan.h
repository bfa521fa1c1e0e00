// Reads a binding's implementation with libclang.
#pragma once

#include <string>
#include <vector>

#include "harness/infer/source/syntax.h"
#include "harness/scan/header_scan.h"

namespace bindsan {

struct ScannedSources {
  Implementation implementation;
  // What was left out, and why.
  std::vector<std::string> warnings;
};

// `paths` are those of --source. Throws InputError, as when a file that one names does not parse.
ScannedSources scan_sources(const std::vector<fs::path>& paths, const HeaderSet& headers);

}  // namespace bindsan
