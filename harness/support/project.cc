#include "harness/support/project.h"

namespace bindsan {
namespace {

// The nearest folder, from `folder` up to `top`, that holds `name`.
fs::path holder_of(const char* name, fs::path folder, const fs::path& top) {
  for (std::error_code missing; !fs::exists(fs::symlink_status(folder / name, missing));) {
    if (folder == top) return {};
    folder = folder.parent_path();
  }
  return folder;
}

}  // namespace

fs::path find_repository(const fs::path& folder) {
  return holder_of(".git", folder, folder.root_path());
}

fs::path find_config(const fs::path& folder) {
  const fs::path repository = find_repository(folder);
  const fs::path holder = holder_of(kConfigFile, folder, repository.empty() ? folder : repository);
  return holder.empty() ? holder : holder / kConfigFile;
}

}  // namespace bindsan
