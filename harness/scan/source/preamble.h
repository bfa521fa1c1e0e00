// Nearly all of the time that a binding's file takes to parse goes to the headers of its runtime.
// Those that one file includes are precompiled, without their function bodies, for the others.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/scan/source/own_files.h"
#include "harness/scan/source/source_files.h"

namespace bindsan {

class Preamble {
 public:
  Preamble(const SourceFile& file, OwnFiles& own_files);

  bool suits(const SourceFile& file) const { return file.flags == flags_; }
  // Nothing if there is an error, which may be the preamble's doing.
  std::optional<ClangUnit> parse(const SourceFile& file) const;
  const std::vector<std::string>& files() const { return files_; }

 private:
  fs::path precompiled() const { return folder_.path() / "preamble.pch"; }

  TemporaryFolder folder_;
  std::vector<std::string> flags_;
  std::vector<std::string> files_;
  bool is_built_ = false;
};

}  // namespace bindsan
