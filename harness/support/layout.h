// Where bindsan's own parts are: in its installation, or else where it was built.
#pragma once

#include <string_view>

#include "harness/support/files.h"

namespace bindsan {

// The prefix that holds clang, libtorch and ONNX Runtime.
fs::path toolchain_folder();
// The files of harness/ that are read at run time.
fs::path data_folder();
fs::path profiles_folder();
fs::path worker_executable(std::string_view sanitizer);
fs::path own_library(std::string_view name);
// The one that bindsan_fuzz() has built beside the binding, or else bindsan's own.
fs::path runtime_plugin(std::string_view runtime, const fs::path& binding);
// For what can be made again at any time, such as scanned headers.
fs::path cache_folder();

}  // namespace bindsan
