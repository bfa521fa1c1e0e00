#include <fmt/format.h>

#include <cctype>
#include <set>

#include "harness/report/formats.h"

namespace bindsan {
namespace {

std::string uri_of(const fs::path& file, const fs::path& root) {
  const fs::path path = relative_if_below(file, root).lexically_normal();
  std::string uri = path.is_relative() ? "" : "file://";
  for (const unsigned char c : path.string()) {
    const bool is_plain = std::isalnum(c) != 0 || c == '/' || c == '.' || c == '_' || c == '-';
    uri += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return uri;
}

// In SARIF's plain text, square brackets make links.
Json message(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '[' || c == ']' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return {{"text", escaped}};
}

// Of a finding or a frame.
Json location(const Json& place, const fs::path& root) {
  Json json = {{"logicalLocations", {{{"name", place["function"]}, {"kind", "function"}}}}};
  if (const std::string file = place["file"]; !file.empty()) {
    json["physicalLocation"]["artifactLocation"]["uri"] = uri_of(file, root);
    if (place["line"] > 0) json["physicalLocation"]["region"]["startLine"] = place["line"];
  }
  return json;
}

// From 0 to 100, by which viewers sort.
int rank_of(const Json& finding) {
  const int by_severity = finding["severity"] == "high" ? 90 : 60;
  return (finding["severity"] == "low" ? 20 : by_severity) -
         (finding["blame"] == "runtime" ? 10 : 0);
}

Json result(const Json& finding, const fs::path& root) {
  const std::string text = fmt::format("{} in {}: {}\n\n{}\n\n{}", finding.value("kind", ""),
                                       finding.value("function", ""), finding.value("summary", ""),
                                       finding.value("fix", ""), finding.value("program_text", ""));
  Json json = {{"ruleId", finding["kind"]},
               {"level", finding["blame"] == "runtime" ? "warning" : "error"},
               {"rank", rank_of(finding)},
               {"message", message(text)},
               {"locations", Json::array({location(finding, root)})},
               {"partialFingerprints", {{"bindsan/v1", finding["id"]}}},
               {"properties", {{"blame", finding["blame"]}, {"severity", finding["severity"]}}}};
  if (finding["accepted"]) json["suppressions"].push_back({{"kind", "external"}});
  for (const Json& stack : finding["stacks"]) {
    Json frames = Json::array();
    for (const Json& frame : stack["frames"]) {
      frames.push_back({{"location", location(frame, root)}, {"module", frame["module"]}});
    }
    json["stacks"].push_back({{"message", message(stack.value("event", ""))}, {"frames", frames}});
  }
  return json;
}

}  // namespace

std::string format_sarif(const Json& report, const fs::path& root) {
  Json rules = Json::array();
  Json results = Json::array();
  std::set<std::string> kinds;
  for (const Json& finding : report["findings"]) {
    if (kinds.insert(finding.value("kind", "")).second) rules.push_back({{"id", finding["kind"]}});
    results.push_back(result(finding, root));
  }
  const Json driver = {{"name", "bindsan"}, {"version", BINDSAN_VERSION}, {"rules", rules}};
  const Json run = {{"tool", {{"driver", driver}}}, {"results", results}};
  return Json({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
               {"version", "2.1.0"},
               {"runs", Json::array({run})}})
             .dump(1) +
         "\n";
}

}  // namespace bindsan
