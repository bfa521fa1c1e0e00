#include "harness/report/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "harness/program/text.h"
#include "harness/report/coverage_formats.h"
#include "harness/report/formats.h"
#include "harness/support/error.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"

namespace bindsan {

namespace {

constexpr std::string_view kDeviceRemark = ", with --device ";
constexpr const char* kSarifFile = "findings.sarif";
constexpr const char* kJunitFile = "junit.xml";
constexpr const char* kLcovFile = "coverage.lcov";
// Whose reports may lie in a subfolder. The last is for those that do not say.
constexpr std::array kCommands = {"fuzz", "merge", "replay", "check", "watch", "earlier"};

void save_files_in(const fs::path& folder, const Observation& observation) {
  for (const Attachment& attachment : kAttachments) {
    if (!attachment.is_saved_for(observation)) continue;
    std::string heading;
    if (attachment.content == kProgramFile.content) {
      const bool needs_device = observation.device != Device::Cpu;
      heading = fmt::format("# {} in {}{}{}\n", observation.kind, observation.function,
                            needs_device ? kDeviceRemark : "",
                            needs_device ? name_of(observation.device) : "");
    }
    write_file(folder / attachment.path_for(observation),
               heading + observation.*attachment.content);
  }
}

}  // namespace

bool Attachment::is_saved_for(const Observation& observation) const {
  return !(observation.*content).empty() &&
         (observation.attempts > 0 || content == kLogFile.content);
}

std::string Attachment::path_for(const Observation& observation) const {
  return fmt::format("{}/{}{}", folder, observation.id, ending);
}

std::vector<fs::path> programs_in(const fs::path& folder) {
  return fs::is_directory(folder) ? list_files(folder, kProgramExtension) : std::vector<fs::path>();
}

Observation saved_observation(const fs::path& file) {
  const std::string text = read_file(file, kLargestProgram);
  const std::string_view remark = first_line(text);
  Observation observation{.id = is_id(file.stem().string()) ? file.stem() : ""};
  for (const std::string_view name : kDeviceNames) {
    if (remark.ends_with(fmt::format("{}{}", kDeviceRemark, name)))
      observation.device = device_named(name);
  }
  const std::vector<std::string_view> words =
      split(remark.substr(0, remark.find(kDeviceRemark)), ' ');
  if (words.size() == 4 && words[2] == "in") {
    observation.kind = words[1];
    observation.function = words[3];
  }
  return observation;
}

Report read_results(const fs::path& folder) {
  Report report = read_report(folder / kReportFile);
  for (Observation& observation : report.observations) {
    for (const Attachment& attachment : kAttachments) {
      const fs::path file = folder / attachment.path_for(observation);
      if (attachment.content != kProgramFile.content && fs::exists(file))
        observation.*attachment.content = read_file(file);
    }
  }
  return report;
}

fs::path latest_report(const fs::path& root) {
  std::error_code missing;
  fs::path latest = root / kReportFile;
  for (const char* command : kCommands) {
    const fs::path file = root / command / kReportFile;
    if (fs::last_write_time(file, missing) > fs::last_write_time(latest, missing)) latest = file;
  }
  return latest;
}

OutputFolder::OutputFolder(fs::path root, std::string command)
    : root_(std::move(root)), command_(std::move(command)) {
  std::error_code error;
  fs::create_directories(path_, error);
  if (!error && access(path_.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (error)
    throw InputError("{}: cannot write to the output folder: {}", path_.string(), error.message());
  lock_ = Descriptor(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (flock(lock_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError("{}: another bindsan is using this output folder", path_.string());
  }
  make_room();
  remove_partial_files(path_);
  remove_partial_files(root_ / kCorpusFolder);
  for (const Attachment& attachment : kAttachments) remove_partial_files(path_ / attachment.folder);
}

void OutputFolder::make_room() {
  if (!fs::exists(root_ / kReportFile)) return;
  Report earlier;
  try {
    earlier = read_results(root_);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it is kept all the same.
  }
  if (earlier.command == command_ || earlier.command == "merge") earlier_ = earlier.observations;
  if (earlier.command == command_) return;
  if (command_ != "fuzz" && command_ != "merge") {
    path_ = root_ / command_;
    return;
  }
  const fs::path aside =
      root_ /
      (std::ranges::count(kCommands, earlier.command) > 0 ? earlier.command : kCommands.back());
  for (const Observation& observation : earlier.observations) save_files_in(aside, observation);
  fs::create_directories(aside);
  for (const char* file : {kPageFile, kSarifFile, kJunitFile, kLcovFile, kReportFile}) {
    if (fs::exists(root_ / file)) fs::rename(root_ / file, aside / file);
  }
}

fs::path OutputFolder::corpus_entry(std::string_view program) const {
  return root_ / kCorpusFolder / fmt::format("{:016x}{}", hash_text(program), kProgramExtension);
}

void OutputFolder::save_corpus_entry(std::string_view program) const {
  const fs::path file = corpus_entry(program);
  if (!fs::exists(file)) write_file(file, program);
}

void OutputFolder::save_files(const Observation& observation) const {
  save_files_in(path_, observation);
}

void OutputFolder::save_report(Report report) const {
  report.command = command_;
  Json json = report_json(report);
  write_file(path_ / kReportFile, json.dump(1) + "\n");
  write_file(path_ / kSarifFile, format_sarif(json, fs::current_path()));
  write_file(path_ / kJunitFile, format_junit(json));
  if (report.coverage.empty()) {
    fs::remove(path_ / kLcovFile);
  } else {
    write_file(path_ / kLcovFile, format_lcov(report.coverage));
    json["coverage"]["files"] = coverage_json(report.coverage);
  }
  write_file(path_ / kPageFile, format_html(json));
}

}  // namespace bindsan
