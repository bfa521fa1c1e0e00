#include "harness/report/findings_json.h"

#include "harness/report/output_folder.h"
#include "harness/support/error.h"
#include "harness/triage/diagnosis.h"

namespace bindsan {

NLOHMANN_JSON_SERIALIZE_ENUM(Blame, {{Blame::Binding, name_of(Blame::Binding)},
                                     {Blame::Runtime, name_of(Blame::Runtime)},
                                     {Blame::Host, name_of(Blame::Host)}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Progress, seconds, calls, functions_ok, findings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Stats, seconds, programs, calls, calls_ok,
                                                functions_total, functions_called, functions_ok,
                                                crashes, unconfirmed, corpus, succeeded,
                                                never_succeeded, commonest_errors, timeline)

namespace {

constexpr int kFindingsVersion = 1;

Json stack_json(const Stack& stack) {
  Json frames = Json::array();
  for (const Frame& frame : stack.frames) {
    frames.push_back({{"function", short_symbol(frame.symbol)},
                      {"file", frame.file},
                      {"line", frame.line},
                      {"module", fs::path(frame.module).filename()},
                      {"offset", frame.offset}});
  }
  Json json = {{"event", stack.title}, {"frames", frames}};
  if (!stack.thread.empty()) json["thread"] = stack.thread;
  return json;
}

Stack read_stack(const Json& json) {
  Stack stack{.title = json.at("event"), .thread = json.value("thread", "")};
  for (const Json& frame : json.at("frames")) {
    stack.frames.push_back({.module = frame.at("module"),
                            .offset = frame.at("offset"),
                            .symbol = frame.at("function"),
                            .file = frame.at("file"),
                            .line = frame.at("line")});
  }
  return stack;
}

Json identity_json(const Finding& finding) {
  return {{"id", finding.id},
          {"kind", finding.kind},
          {"function", finding.function},
          {"blame", finding.blame},
          {"device", name_of(finding.device)},
          {"other_ids", finding.other_ids},
          {"reproductions", finding.reproductions},
          {"attempts", finding.attempts},
          {"program_text", finding.program}};
}

Json finding_json(const Finding& finding) {
  Json stacks = Json::array();
  for (const Stack& stack : finding.stacks) stacks.push_back(stack_json(stack));
  const FindingFiles files(finding);
  Json json = identity_json(finding);
  json.update({{"summary", finding.summary},
               {"accepted", finding.is_accepted},
               {"program", finding.program.empty() ? "" : files.program},
               {"reproducer", finding.reproducer.empty() ? "" : files.reproducer},
               {"test", finding.test_case.empty() ? "" : files.test_case},
               {"file", finding.file},
               {"line", finding.line},
               {"other_functions", finding.other_functions},
               {"handles", finding.handles},
               {"stacks", stacks}});
  return json;
}

Finding read_finding(const Json& json) {
  using Names = std::set<std::string>;
  Finding finding{.id = json.at("id"),
                  .kind = json.at("kind"),
                  .function = json.at("function"),
                  .blame = json.value("blame", Blame::Binding),
                  .summary = json.value("summary", ""),
                  .file = json.value("file", ""),
                  .line = json.value("line", 0U),
                  .program = json.value("program_text", ""),
                  .handles = json.value("handles", ""),
                  .device = device_named(json.value("device", "cpu")),
                  .reproductions = json.value("reproductions", 1U),
                  .attempts = json.value("attempts", 1U),
                  .other_functions = json.value("other_functions", Names()),
                  .other_ids = json.value("other_ids", Names())};
  // It becomes the name of files.
  if (finding.id.empty() || finding.id.find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw InputError("'{}' is not the id of a finding", finding.id);
  }
  for (const Json& stack : json.value("stacks", Json::array())) {
    finding.stacks.push_back(read_stack(stack));
  }
  return finding;
}

Json list_json(const std::vector<Finding>& findings, Json (*convert)(const Finding&)) {
  Json list = Json::array();
  for (const Finding& finding : findings) list.push_back(convert(finding));
  return list;
}

Json as_utf8(const Json& json) {
  return Json::parse(json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace

Json report_json(const Report& report) {
  return as_utf8({{"version", kFindingsVersion},
                  {"findings", list_json(report.findings, finding_json)},
                  {"fixed", list_json(report.fixed, identity_json)},
                  {"stats", report.stats}});
}

Json baseline_json(const std::vector<Finding>& findings) {
  return as_utf8({{"version", kFindingsVersion}, {"findings", list_json(findings, identity_json)}});
}

Report read_report(const fs::path& file) {
  return read_json_file(file, "a list of findings", [](const Json& json) {
    if (json.at("version") != kFindingsVersion) {
      throw InputError("its version is {}, and this bindsan reads {}", json["version"].dump(),
                       kFindingsVersion);
    }
    Report report{.stats = json.value("stats", Stats())};
    for (const Json& finding : json.at("findings"))
      report.findings.push_back(read_finding(finding));
    for (const Json& finding : json.value("fixed", Json::array())) {
      report.fixed.push_back(read_finding(finding));
    }
    return report;
  });
}

}  // namespace bindsan
