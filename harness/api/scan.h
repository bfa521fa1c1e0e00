#pragma once

#include <string>

#include "harness/api/header_scan.h"
#include "harness/api/target.h"

namespace bindsan {

// What the user says about a binding. A profile may supply the headers and the library.
struct TargetOptions {
  HeaderSet sources;
  fs::path library;
  std::string profile;
};

// Reads the headers and the library's exports, and loads nothing. Throws InputError.
Target scan_target(TargetOptions options);

}  // namespace bindsan
