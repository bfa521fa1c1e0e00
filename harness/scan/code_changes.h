// Which functions differ between two builds of a library.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "harness/support/files.h"

namespace bindsan {

struct CodeChanges {
  // All that is loaded is byte for byte the same (debug info and build id aside), and so are the
  // libraries that each loads.
  bool is_identical = false;
  // Something differs that any function could feel, such as a dependency or a static initialiser,
  // or the comparison cannot tell, as for a stripped library.
  bool affects_all = false;
  // Those of `functions` whose code, or any code or data that it can reach inside the library,
  // differs, or that the base lacks. A name that is no symbol is here unless is_identical.
  std::set<std::string> changed;
};

// Throws InputError, naming the file, if one is no x86-64 shared library.
CodeChanges compare_code(const fs::path& library, const fs::path& base,
                         const std::vector<std::string>& functions);

}  // namespace bindsan
