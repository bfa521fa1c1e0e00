// Finds the files that --source names, and how each is compiled.
#pragma once

#include <string>
#include <vector>

#include "harness/scan/clang_unit.h"

namespace bindsan {

struct SourceFile {
  fs::path path;  // Canonical.
  SourceLanguage language = SourceLanguage::Cxx;
  std::vector<std::string> flags;
  bool is_named = false;  // By the user, and not found in a folder or a database.
};

// Each path is a source file, a folder of them, or a compile_commands.json. Throws InputError.
std::vector<SourceFile> find_source_files(const std::vector<fs::path>& paths);

}  // namespace bindsan
