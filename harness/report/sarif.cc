#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "harness/report/formats.h"
#include "harness/support/layout.h"
#include "harness/support/project.h"

namespace bindsan {
namespace {

std::string uri_of(const fs::path& path) {
  std::string uri = path.is_relative() ? "" : "file://";
  for (const unsigned char c : path.string()) {
    const bool is_plain = std::isalnum(c) != 0 || c == '/' || c == '.' || c == '_' || c == '-';
    uri += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return uri;
}

// In SARIF's plain text, square brackets make links, and braces placeholders.
Json message(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '[' || c == ']' || c == '\\') escaped += '\\';
    if (c == '{' || c == '}') escaped += c;
    escaped += c;
  }
  return {{"text", escaped}};
}

// A code host can show only the files of the repository, and knows them by their paths in it.
class Repository {
 public:
  explicit Repository(const fs::path& folder)
      : folder_(folder), root_(find_repository(folder)), config_(find_config(folder)) {
    if (root_.empty()) root_ = folder;
  }

  // Of a finding or a frame.
  bool holds(const Json& place) const {
    return path_of(place).is_relative() && !place.value("file", "").empty();
  }

  Json location(const Json& place) const {
    Json json = {{"logicalLocations", {{{"name", place["function"]}, {"kind", "function"}}}}};
    if (place.value("file", "").empty()) return json;
    json["physicalLocation"] = {{"artifactLocation", {{"uri", uri_of(path_of(place))}}},
                                {"region", {{"startLine", std::max(place.value("line", 0), 1)}}}};
    return json;
  }

  // Its own place, or the nearest on its stacks, or else where the project names the target.
  Json nearest_place(const Json& finding) const {
    if (holds(finding)) return finding;
    for (const Json& stack : finding["stacks"]) {
      for (const Json& frame : stack["frames"]) {
        if (holds(frame)) return frame;
      }
    }
    return {{"function", finding["function"]}, {"file", config_.empty() ? root_ : config_}};
  }

 private:
  fs::path resolved(const fs::path& file) const {
    std::error_code error;
    const fs::path real = fs::weakly_canonical(folder_ / file, error);
    return error ? folder_ / file : real;
  }

  fs::path path_of(const Json& place) const {
    const fs::path file = resolved(place.value("file", ""));
    // It may lie in the checkout, but is no part of it.
    const bool is_toolchains = relative_if_below(file, resolved(toolchain_folder())).is_relative();
    return is_toolchains ? file : relative_if_below(file, root_);
  }

  fs::path folder_;
  fs::path root_;
  fs::path config_;
};

// From 0 to 100, by which viewers sort.
int rank_of(const Json& finding) {
  const int by_severity = finding["severity"] == "high" ? 90 : 60;
  return (finding["severity"] == "low" ? 20 : by_severity) -
         (finding["blame"] == "runtime" ? 10 : 0);
}

Json rule(const std::string& kind, int rank) {
  const Json advice = {{"text", traits_of(kind).fix.empty() ? kind : traits_of(kind).fix}};
  return {{"id", kind},
          {"shortDescription", {{"text", kind + " in a native binding"}}},
          {"fullDescription", advice},
          {"help", advice},
          // GitHub calls it high from 7 to 8.9, and medium from 4.
          {"properties",
           {{"tags", {"security"}}, {"security-severity", fmt::format("{:.1f}", rank / 11.0)}}}};
}

Json result(const Json& finding, const Repository& repository) {
  const std::string file = finding["file"];
  const std::string elsewhere = repository.holds(finding) || file.empty()
                                    ? ""
                                    : fmt::format(" (at {}:{})", file, finding.value("line", 0));
  const std::string text =
      fmt::format("{} in {}{}: {}\n\n{}\n\n{}", finding.value("kind", ""),
                  finding.value("function", ""), elsewhere, finding.value("summary", ""),
                  finding.value("fix", ""), finding.value("program_text", ""));
  Json json = {{"ruleId", finding["kind"]},
               {"level", finding["blame"] == "runtime" ? "warning" : "error"},
               {"rank", rank_of(finding)},
               {"message", message(text)},
               {"locations", Json::array({repository.location(repository.nearest_place(finding))})},
               // GitHub reads only the second. Left to itself, it makes one alert of two on a line.
               {"partialFingerprints",
                {{"bindsan/v1", finding["id"]},
                 {"primaryLocationLineHash", finding.value("id", "") + ":1"}}},
               {"properties", {{"blame", finding["blame"]}, {"severity", finding["severity"]}}}};
  for (const Json& stack : finding["stacks"]) {
    Json entry = {{"message", message(stack.value("event", ""))}, {"frames", Json::array()}};
    for (const Json& frame : stack["frames"]) {
      entry["frames"].push_back(
          {{"location", repository.location(frame)}, {"module", frame["module"]}});
    }
    // The schema allows no two that are equal.
    Json& stacks = json["stacks"];
    if (std::ranges::count(stacks, entry) == 0) stacks.push_back(entry);
  }
  return json;
}

}  // namespace

std::string format_sarif(const Json& report, const fs::path& folder) {
  const Repository repository(folder);
  Json results = Json::array();
  std::map<std::string, int> ranks;  // The highest of each kind.
  for (const Json& finding : report["findings"]) {
    // GitHub ignores `suppressions`, and would show these as open.
    if (finding["accepted"]) continue;
    int& rank = ranks[finding["kind"]];
    rank = std::max(rank, rank_of(finding));
    results.push_back(result(finding, repository));
  }
  Json rules = Json::array();
  for (const auto& [kind, rank] : ranks) rules.push_back(rule(kind, rank));
  const std::string shortfall = report["stats"].value("shortfall", "");
  Json invocation = {{"executionSuccessful", shortfall.empty()}};
  if (!shortfall.empty()) {
    invocation["toolExecutionNotifications"].push_back(
        {{"level", "error"}, {"message", message(shortfall)}});
  }
  const Json driver = {{"name", "bindsan"}, {"version", BINDSAN_VERSION}, {"rules", rules}};
  const Json run = {{"tool", {{"driver", driver}}},
                    {"invocations", Json::array({invocation})},
                    {"results", results}};
  return Json({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
               {"version", "2.1.0"},
               {"runs", Json::array({run})}})
             .dump(1) +
         "\n";
}

}  // namespace bindsan
