#include "harness/report/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include "harness/program/text.h"
#include "harness/support/error.h"
#include "harness/support/hash.h"
#include "harness/triage/diagnosis.h"

namespace bindsan {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFindingsVersion = 1;

Json stack_json(const Stack& stack) {
  Json frames = Json::array();
  for (const Frame& frame : stack.frames) {
    frames.push_back({{"function", short_symbol(frame.symbol)},
                      {"file", frame.file},
                      {"line", frame.line},
                      {"module", fs::path(frame.module).filename()}});
  }
  Json json = {{"event", stack.title}, {"frames", frames}};
  if (!stack.thread.empty()) json["thread"] = stack.thread;
  return json;
}

Json finding_json(const Finding& finding) {
  Json stacks = Json::array();
  for (const Stack& stack : finding.stacks) stacks.push_back(stack_json(stack));
  return {{"id", finding.id},
          {"kind", finding.kind},
          {"function", finding.function},
          {"blame", name_of(finding.blame)},
          {"summary", finding.summary},
          {"program", finding.program.empty() ? "" : OutputFolder::program_path(finding)},
          {"file", finding.file},
          {"line", finding.line},
          {"other_functions", finding.other_functions},
          {"stacks", stacks}};
}

}  // namespace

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
}

fs::path OutputFolder::program_path(const Finding& finding) {
  return fs::path("findings") / (finding.id + std::string(kProgramExtension));
}

std::vector<fs::path> OutputFolder::saved_programs() const {
  std::vector<fs::path> paths;
  for (const char* folder : {"findings", "corpus"}) {
    if (!fs::is_directory(path_ / folder)) continue;
    for (fs::path& file : list_files(path_ / folder, kProgramExtension))
      paths.push_back(std::move(file));
  }
  return paths;
}

void OutputFolder::save_corpus_entry(std::string_view program) const {
  const fs::path file =
      path_ / "corpus" / fmt::format("{:016x}{}", hash_text(program), kProgramExtension);
  if (!fs::exists(file)) write_file(file, program);
}

void OutputFolder::save_program(const Finding& finding) const {
  write_file(path_ / program_path(finding),
             fmt::format("# {} in {}\n{}", finding.kind, finding.function, finding.program));
}

void OutputFolder::save_report(const std::vector<Finding>& findings, const Stats& stats) const {
  Json list = Json::array();
  for (const Finding& finding : findings) list.push_back(finding_json(finding));
  const Json report = {{"version", kFindingsVersion},
                       {"findings", list},
                       {"stats",
                        {{"seconds", stats.seconds},
                         {"programs", stats.programs},
                         {"calls", stats.calls},
                         {"calls_ok", stats.calls_ok},
                         {"functions_total", stats.functions_total},
                         {"functions_called", stats.functions_called},
                         {"functions_ok", stats.functions_ok},
                         {"crashes", stats.crashes},
                         {"unconfirmed", stats.unconfirmed},
                         {"corpus", stats.corpus},
                         {"never_succeeded", stats.never_succeeded}}}};
  write_file(path_ / "findings.json",
             report.dump(1, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace bindsan
