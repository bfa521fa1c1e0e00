#pragma once

#include <string>
#include <vector>

#include "harness/api/target.h"
#include "harness/scan/header_scan.h"

namespace bindsan {

// What the user says about a binding. A profile may supply the headers and the library.
struct TargetOptions {
  HeaderSet sources;
  std::vector<fs::path> implementation;  // Source files, folders or compilation databases.
  fs::path library;
  std::string profile;
  Selection selection;
  Device device = Device::Cpu;
  bool may_call = true;  // In a child process, to settle what a missing profile leaves in doubt.
  bool runs_programs = true;  // So it needs a plug-in, and may be a library of operators.
};

// Reads the headers and the library's exports, and infers the profile if there is none. With no
// header, it reads the schemas of the library's operators. Throws InputError.
Target scan_target(TargetOptions options);

}  // namespace bindsan
