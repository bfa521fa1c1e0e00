// Parses a file with libclang.
#pragma once

#include <clang-c/Index.h>

#include <memory>
#include <string>
#include <vector>

#include "harness/support/files.h"

namespace bindsan {

enum class SourceLanguage : uint8_t { Cxx, C };

class ClangUnit {
 public:
  struct Inclusion {
    std::string file;
    std::string includer;
  };

  // With no `file`, it reads only what the `flags` include. `options` are CXTranslationUnit_Flags.
  ClangUnit(const fs::path& file, SourceLanguage language, const std::vector<std::string>& flags,
            unsigned options);

  CXTranslationUnit get() const { return unit_.get(); }
  // The compiler's message for the likeliest cause, or nothing if there was no error.
  std::string error() const;
  std::vector<Inclusion> inclusions() const;

 private:
  std::unique_ptr<void, decltype(&clang_disposeIndex)> index_;
  std::unique_ptr<CXTranslationUnitImpl, decltype(&clang_disposeTranslationUnit)> unit_;
};

// Whether a ClangUnit's error is that an included file was not found.
bool lacks_include(const std::string& error);

}  // namespace bindsan
