#pragma once

#include <string_view>
#include <vector>

#include "harness/report/report.h"
#include "harness/support/files.h"
#include "harness/support/process.h"

namespace bindsan {

constexpr const char* kReportFile = "findings.json";
constexpr const char* kPageFile = "report.html";
constexpr const char* kFindingsFolder = "findings";
constexpr const char* kCorpusFolder = "corpus";

// Relative to the output folder.
struct FindingFiles {
  explicit FindingFiles(const Finding& finding);

  fs::path program;
  fs::path reproducer;
  fs::path test_case;
};

// None if there is no such folder.
std::vector<fs::path> programs_in(const fs::path& folder);

// The device that the first line of a finding's program asks for, or else the CPU.
Device device_of_saved_finding(std::string_view text);

// The folder given with --out. Every file in it is replaced in one step.
class OutputFolder {
 public:
  // Makes the folder, and keeps other runs out of it. Throws InputError.
  explicit OutputFolder(fs::path path);

  const fs::path& path() const { return path_; }

  // Where that program is saved.
  fs::path corpus_entry(std::string_view program) const;
  void save_corpus_entry(std::string_view program) const;
  // Its program, reproducer and test case, as far as it has them.
  void save_finding(const Finding& finding) const;
  // In every format.
  void save_report(const Report& report) const;

 private:
  fs::path path_;
  Descriptor lock_;
};

}  // namespace bindsan
