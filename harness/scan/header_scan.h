#pragma once

#include <string>
#include <vector>

#include "harness/api/declaration.h"
#include "harness/support/files.h"

namespace bindsan {

struct HeaderSet {
  std::vector<fs::path> headers;
  std::vector<fs::path> include_folders;
  std::vector<std::string> defines;
  // Searched after the system's folders, so that a time.h of the binding's own hides nothing.
  std::vector<fs::path> last_folders;

  // Replaces each folder among the headers with the headers below it, and lets them include from
  // it. Throws InputError if it has none.
  void expand_folders();

  // The folders and macros, as a compiler takes them.
  std::vector<std::string> flags() const;
};

struct ScannedHeaders {
  // Functions and function-table slots of the named headers and of the non-system headers that
  // they include, in source order, each once.
  std::vector<Declaration> declarations;
  // Every file that was read.
  std::vector<std::string> files;
};

bool has_header_extension(const fs::path& file);

// Reads the headers as C++, or failing that as C. Throws InputError with the compiler's message.
ScannedHeaders scan_headers(const HeaderSet& set);

}  // namespace bindsan
