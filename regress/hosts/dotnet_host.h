#pragma once

#include "regress/hosts/watched_run.h"

namespace bindsan {

// The command that runs a project below regress/hosts, which is built if need be. Throws if it
// cannot be.
inline Arguments dotnet_host(const fs::path& project, const std::string& configuration) {
  const fs::path sources = BINDSAN_HOST_SOURCES;
  const fs::path folder = BINDSAN_HOSTS "/dotnet";
  const CommandResult build =
      run_command({sources / "dotnet/build.sh", folder, sources / project, configuration});
  if (build.exit_code != 0) throw std::runtime_error(build.output + build.errors);
  return {folder / "sdk/lib/dotnet/dotnet",
          folder / project.stem() / project.filename().replace_extension(".dll")};
}

}  // namespace bindsan
