#include "harness/report/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "harness/program/text.h"
#include "harness/report/formats.h"
#include "harness/support/error.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"

namespace bindsan {

constexpr const char* kReproducersFolder = "reproducers";
constexpr const char* kTestsFolder = "tests";
constexpr std::string_view kDeviceRemark = ", with --device ";

FindingFiles::FindingFiles(const Finding& finding)
    : program(fs::path(kFindingsFolder) / (finding.id + std::string(kProgramExtension))),
      reproducer(fs::path(kReproducersFolder) / (finding.id + ".cc")),
      test_case(fs::path(kTestsFolder) / (finding.id + "_test.cc")) {}

std::vector<fs::path> programs_in(const fs::path& folder) {
  return fs::is_directory(folder) ? list_files(folder, kProgramExtension) : std::vector<fs::path>();
}

Device device_of_saved_finding(std::string_view text) {
  const std::string_view remark = first_line(text);
  for (const std::string_view name : kDeviceNames) {
    if (remark.ends_with(fmt::format("{}{}", kDeviceRemark, name))) return device_named(name);
  }
  return Device::Cpu;
}

OutputFolder::OutputFolder(fs::path path) : path_(std::move(path)) {
  std::error_code error;
  fs::create_directories(path_, error);
  if (!error && access(path_.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (error)
    throw InputError("{}: cannot write to the output folder: {}", path_.string(), error.message());
  lock_ = Descriptor(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (flock(lock_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError("{}: another bindsan is using this output folder", path_.string());
  }
  for (const char* folder :
       {".", kCorpusFolder, kFindingsFolder, kReproducersFolder, kTestsFolder}) {
    remove_partial_files(path_ / folder);
  }
}

fs::path OutputFolder::corpus_entry(std::string_view program) const {
  return path_ / kCorpusFolder / fmt::format("{:016x}{}", hash_text(program), kProgramExtension);
}

void OutputFolder::save_corpus_entry(std::string_view program) const {
  const fs::path file = corpus_entry(program);
  if (!fs::exists(file)) write_file(file, program);
}

void OutputFolder::save_finding(const Finding& finding) const {
  const FindingFiles files(finding);
  if (!finding.program.empty()) {
    write_file(path_ / files.program,
               fmt::format("# {} in {}{}\n{}", finding.kind, finding.function,
                           finding.device == Device::Cpu
                               ? ""
                               : fmt::format("{}{}", kDeviceRemark, name_of(finding.device)),
                           finding.program));
  }
  if (!finding.reproducer.empty()) write_file(path_ / files.reproducer, finding.reproducer);
  if (!finding.test_case.empty()) write_file(path_ / files.test_case, finding.test_case);
}

void OutputFolder::save_report(const Report& report) const {
  const Json json = report_json(report);
  write_file(path_ / kReportFile, json.dump(1) + "\n");
  write_file(path_ / "findings.sarif", format_sarif(json, fs::current_path()));
  write_file(path_ / "junit.xml", format_junit(json));
  write_file(path_ / kPageFile, format_html(json));
}

}  // namespace bindsan
