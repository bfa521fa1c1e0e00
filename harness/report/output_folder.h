#pragma once

#include <array>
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

// A part of an observation that has a file of its own.
struct Attachment {
  const char* field;  // In findings.json.
  const char* folder;
  const char* ending;  // After the id.
  std::string Observation::* content;

  // What was not run again is kept in findings.json alone, as there can be thousands.
  bool is_saved_for(const Observation& observation) const;
  // Relative to the report.
  std::string path_for(const Observation& observation) const;
};

constexpr Attachment kProgramFile{"program", kFindingsFolder, ".bsan", &Observation::program};
constexpr Attachment kReproducerFile{"reproducer", "reproducers", ".cc", &Observation::reproducer};
constexpr Attachment kTestFile{"test", "tests", "_test.cc", &Observation::test_case};
constexpr Attachment kHostReproducerFile{"host_reproducer", "reproducers", ".py",
                                         &Observation::host_reproducer};
constexpr Attachment kHostTestFile{"host_test", "tests", "_test.py", &Observation::host_test};
constexpr Attachment kCSharpFile{"host_reproducer", "reproducers", ".cs",
                                 &Observation::csharp_program};
constexpr Attachment kCSharpTestFile{"host_test", "tests", "_test.cs", &Observation::csharp_test};
constexpr Attachment kLogFile{"report", kFindingsFolder, ".log", &Observation::report};
constexpr Attachment kHistoryFile{"history", kFindingsFolder, ".history", &Observation::history};
constexpr std::array kAttachments = {kProgramFile,        kReproducerFile, kTestFile,
                                     kHostReproducerFile, kHostTestFile,   kCSharpFile,
                                     kCSharpTestFile,     kLogFile,        kHistoryFile};

// None if there is no such folder.
std::vector<fs::path> programs_in(const fs::path& folder);

// What the name and the first line of a saved program say: its id, kind, function and device.
Observation saved_observation(const fs::path& file);

// The report in that folder, with all its attachments. Throws InputError.
Report read_results(const fs::path& folder);

// The findings.json of the last command that has used an output folder.
fs::path latest_report(const fs::path& root);

// The folder given with --out. Every file in it is replaced in one step.
//
// No command overwrites another's report. `fuzz` and `merge` have the folder itself, and move any
// other's report to a subfolder with that command's name. The rest go there if the folder is taken.
class OutputFolder {
 public:
  // Makes the folder, and keeps other runs out of it. Throws InputError.
  explicit OutputFolder(fs::path root, std::string command = "fuzz");

  // Where this command's report goes.
  const fs::path& path() const { return path_; }

  // Where that program is saved.
  fs::path corpus_entry(std::string_view program) const;
  void save_corpus_entry(std::string_view program) const;
  void save_files(const Observation& observation) const;
  // In every format.
  void save_report(Report report) const;

  // Those of the report that this run goes on from.
  const std::vector<Observation>& earlier_observations() const { return earlier_; }

 private:
  void make_room();

  fs::path root_;
  std::string command_;
  fs::path path_ = root_;
  Descriptor lock_;
  std::vector<Observation> earlier_;
};

}  // namespace bindsan
