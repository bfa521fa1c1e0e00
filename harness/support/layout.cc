#include "harness/support/layout.h"

#include <fmt/format.h>

namespace bindsan {
namespace {

fs::path build_folder() { return BINDSAN_BUILD_FOLDER; }

}  // namespace

fs::path toolchain_folder() { return BINDSAN_TOOLCHAIN_FOLDER; }

fs::path profiles_folder() { return BINDSAN_PROFILES_FOLDER; }

fs::path worker_executable(std::string_view sanitizer) {
  return build_folder() / "libexec" / fmt::format("bindsan-worker-{}", sanitizer);
}

fs::path runtime_plugin(std::string_view runtime) {
  return build_folder() / "lib" / fmt::format("libbindsan-{}.so", runtime);
}

fs::path cache_folder() { return build_folder() / "cache"; }

}  // namespace bindsan
