// Helpers are functions of a runtime's plug-in that programs call as they do the library's. They do
// for the host what a profile cannot describe, such as being inside a callback.
#pragma once

#include <string_view>

#include "harness/support/layout.h"

namespace bindsan {

// The Declaration::table of each.
constexpr std::string_view kHelperTable = "<helpers>";

// `extension` is .h or .cc.
inline fs::path helpers_file(const std::string& runtime, const char* extension) {
  return data_folder() / "runtime" / (runtime + "_helpers" + extension);
}

}  // namespace bindsan
