// Where bindsan's own parts are.
#pragma once

#include <string_view>

#include "harness/support/files.h"

namespace bindsan {

// The prefix that holds clang, libtorch and ONNX Runtime.
fs::path toolchain_folder();
fs::path profiles_folder();
fs::path worker_executable(std::string_view sanitizer);
fs::path runtime_plugin(std::string_view runtime);
// For what can be made again at any time, such as scanned headers.
fs::path cache_folder();

}  // namespace bindsan
