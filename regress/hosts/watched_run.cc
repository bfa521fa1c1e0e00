#include "regress/hosts/watched_run.h"

namespace bindsan {

Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

ReportedStack ReportedFinding::stack(const std::string& event) const {
  for (const auto& [title, found] : stacks) {
    if (title == event) return found;
  }
  return {};
}

WatchedRun::WatchedRun(const Arguments& options, const Arguments& command) {
  static_cast<CommandResult&>(*this) =
      run_command(Arguments{BINDSAN_EXECUTABLE, "watch", "--out", out.path()} + options +
                  Arguments{"--"} + command);
  if (!fs::exists(out.path() / "findings.json")) return;
  report = nlohmann::json::parse(read_file(out.path() / "findings.json"));
  calls = report.at("stats").at("calls");
  for (const nlohmann::json& json : report.at("findings")) {
    const auto text = [&](const char* key) { return json.at(key).get<std::string>(); };
    ReportedFinding& finding = findings.emplace_back(
        ReportedFinding{.id = text("id"),
                        .label = text("kind") + " " + text("function") + " " + text("blame"),
                        .summary = text("summary"),
                        .program = text("program")});
    for (const nlohmann::json& stack : json.at("stacks")) {
      ReportedStack reported{.thread = stack.at("thread")};
      for (const nlohmann::json& frame : stack.at("frames"))
        reported.functions.push_back(frame.at("function"));
      finding.stacks.emplace_back(stack.at("event"), reported);
    }
  }
}

std::vector<std::string> WatchedRun::labels() const {
  std::vector<std::string> all;
  all.reserve(findings.size());
  for (const ReportedFinding& finding : findings) all.push_back(finding.label);
  return all;
}

std::string WatchedRun::seeds() const {
  std::string text;
  if (!fs::exists(out.path() / "corpus")) return text;
  for (const fs::path& seed : list_files(out.path() / "corpus", ".bsan")) text += read_file(seed);
  return text;
}

}  // namespace bindsan
