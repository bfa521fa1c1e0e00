#include "harness/support/layout.h"

#include <fmt/format.h>

#include <cstdlib>
#include <optional>

namespace bindsan {
namespace {

// The prefix that this program is installed in, either directly or in a folder such as bin.
const std::optional<fs::path>& installation() {
  static const auto prefix = []() -> std::optional<fs::path> {
    const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
    for (const fs::path& candidate : {folder, folder.parent_path()}) {
      if (fs::exists(candidate / "share/bindsan")) return candidate;
    }
    return std::nullopt;
  }();
  return prefix;
}

fs::path home() { return installation().value_or(BINDSAN_BUILD_FOLDER); }

}  // namespace

fs::path toolchain_folder() {
  return fs::exists(home() / "bin/llvm-symbolizer") ? home() : BINDSAN_TOOLCHAIN_FOLDER;
}

fs::path data_folder() {
  return installation() ? home() / "share/bindsan/harness" : BINDSAN_HARNESS_FOLDER;
}

fs::path profiles_folder() { return data_folder() / "profiles"; }

fs::path worker_executable(std::string_view sanitizer) {
  return home() / "libexec" / fmt::format("bindsan-worker-{}", sanitizer);
}

fs::path own_library(std::string_view name) {
  return home() / "lib/bindsan" / fmt::format("libbindsan-{}.so", name);
}

fs::path runtime_plugin(std::string_view runtime, const fs::path& binding) {
  const fs::path own = fmt::format("{}.bindsan-{}.so", binding.string(), runtime);
  return fs::exists(own) ? own : own_library(runtime);
}

fs::path cache_folder() {
  if (!installation()) return home() / "cache";
  for (const auto& [variable, below] :
       {std::pair("XDG_CACHE_HOME", "bindsan"), {"HOME", ".cache/bindsan"}}) {
    const char* folder = std::getenv(variable);
    if (folder != nullptr && *folder == '/') return fs::path(folder) / below;
  }
  return fs::absolute(".cache/bindsan");
}

}  // namespace bindsan
