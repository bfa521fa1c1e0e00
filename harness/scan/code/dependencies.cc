#include "harness/scan/code/dependencies.h"

#include <algorithm>

#include "harness/scan/code/elf_reader.h"
#include "harness/scan/linking.h"

namespace bindsan {

std::vector<fs::path> files_loaded_with(const fs::path& library) {
  std::vector<fs::path> files;
  for (const Dependency& dependency :
       dependencies_of(library).value_or(std::vector<Dependency>())) {
    if (!dependency.file.empty()) files.push_back(dependency.file);
  }
  return files;
}

bool load_the_same(const fs::path& library, const fs::path& base) {
  const Linkage ours = link_library(library);
  const Linkage theirs = link_library(base);
  const auto is_same = [](const fs::path& a, const fs::path& b) {
    return fs::equivalent(a, b) || hash_loaded_bytes(a) == hash_loaded_bytes(b);
  };
  // The host may load by its own means what is not found.
  return ours.not_found == theirs.not_found &&
         std::ranges::equal(ours.dependencies, theirs.dependencies, is_same);
}

}  // namespace bindsan
