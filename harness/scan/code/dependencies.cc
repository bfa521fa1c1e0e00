#include "harness/scan/code/dependencies.h"

#include <algorithm>

#include "harness/scan/code/elf_reader.h"
#include "harness/scan/linking.h"

namespace bindsan {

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
