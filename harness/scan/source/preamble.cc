#include "harness/scan/source/preamble.h"

#include <fmt/format.h>

namespace bindsan {

Preamble::Preamble(const SourceFile& file, OwnFiles& own_files) : flags_(file.flags) {
  // The standard library alone has a few hundred, and parses faster than it is precompiled.
  constexpr size_t kFewestHeaders = 600;
  std::string includes;
  {
    const ClangUnit outline(file.path, file.language, flags_, CXTranslationUnit_SkipFunctionBodies);
    if (!outline.error().empty()) return;
    for (const auto& [header, includer] : outline.inclusions()) {
      if (own_files.contains(header)) continue;
      files_.push_back(header);
      if (own_files.contains(includer)) includes += fmt::format("#include \"{}\"\n", header);
    }
  }
  if (files_.size() < kFewestHeaders) return;
  const fs::path header = folder_.path() / "preamble.h";
  write_file(header, includes);
  std::vector<std::string> flags = flags_;
  flags.insert(flags.end(), {"-xc++-header", "-fpch-instantiate-templates"});
  const ClangUnit unit(header, file.language, flags,
                       CXTranslationUnit_SkipFunctionBodies | CXTranslationUnit_Incomplete |
                           CXTranslationUnit_ForSerialization);
  is_built_ = unit.error().empty() &&
              clang_saveTranslationUnit(unit.get(), precompiled().c_str(), 0) == CXSaveError_None;
}

std::optional<ClangUnit> Preamble::parse(const SourceFile& file) const {
  if (!is_built_) return std::nullopt;
  std::vector<std::string> flags = flags_;
  flags.insert(flags.end(), {"-include-pch", precompiled()});
  ClangUnit unit(file.path, file.language, flags, CXTranslationUnit_None);
  if (!unit.error().empty()) return std::nullopt;
  return unit;
}

}  // namespace bindsan
