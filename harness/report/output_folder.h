#pragma once

#include <string_view>
#include <vector>

#include "harness/report/stats.h"
#include "harness/support/files.h"
#include "harness/support/process.h"
#include "harness/triage/finding.h"

namespace bindsan {

// The folder given with --out. Every file in it is replaced in one step.
class OutputFolder {
 public:
  // Makes the folder, and keeps other runs out of it. Throws InputError.
  explicit OutputFolder(fs::path path);

  const fs::path& path() const { return path_; }
  // The programs of earlier runs: those of findings, then the corpus.
  std::vector<fs::path> saved_programs() const;

  void save_corpus_entry(std::string_view program) const;
  void save_program(const Finding& finding) const;
  void save_report(const std::vector<Finding>& findings, const Stats& stats) const;

  // Relative to the folder.
  static fs::path program_path(const Finding& finding);

 private:
  fs::path path_;
  Descriptor lock_;
};

}  // namespace bindsan
