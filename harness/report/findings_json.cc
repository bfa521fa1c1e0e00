#include "harness/report/findings_json.h"
#include "harness/report/coverage_formats.h"

#include <ranges>

#include "harness/finding/finding.h"
#include "harness/report/output_folder.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan {

NLOHMANN_JSON_SERIALIZE_ENUM(Blame, {{Blame::Binding, name_of(Blame::Binding)},
                                     {Blame::Runtime, name_of(Blame::Runtime)},
                                     {Blame::Host, name_of(Blame::Host)}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Refusal, function, message, file, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Progress, seconds, calls, functions_ok, findings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Stats, seconds, programs, calls, calls_ok,
                                                functions_total, functions_skipped,
                                                functions_called, functions_ok, crashes,
                                                unconfirmed, corpus, succeeded, never_succeeded,
                                                commonest_errors, changed, shortfall, timeline)

namespace {

constexpr int kFindingsVersion = 1;

const char* list_for(Status status) {
  if (status == Status::Question) return "questions";
  return status == Status::Old ? "old" : "findings";
}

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

// What holds from one build to the next.
Json identity_json(const Observation& observation) {
  Json json = {{"id", observation.id},
               {"kind", observation.kind},
               {"function", observation.function},
               {"blame", observation.blame},
               {"device", name_of(observation.device)},
               {"other_ids", observation.other_ids},
               {"other_functions", observation.other_functions},
               {"reproductions", observation.reproductions},
               {"attempts", observation.attempts},
               {"program_text", observation.program}};
  if (!observation.is_located) return json;
  json.update({{"route", observation.route},
               {"source", observation.source},
               {"write", observation.is_write}});
  for (const auto& [name, text] : {std::pair("detail", &observation.detail),
                                   {"inner", &observation.inner},
                                   {"value", &observation.value},
                                   {"base_value", &observation.base_value}}) {
    if (!text->empty()) json[name] = *text;
  }
  if (observation.out_of_memory) json["out_of_memory"] = true;
  if (observation.leak_sites > 0) {
    json.update(
        {{"leak_sites", observation.leak_sites}, {"leaked_bytes", observation.leaked_bytes}});
  }
  return json;
}

Json observation_json(const Observation& observation) {
  Json stacks = Json::array();
  for (const Stack& stack : observation.stacks) stacks.push_back(stack_json(stack));
  Json json = identity_json(observation);
  json.update({{"severity", name_of(observation.severity())},
               {"summary", observation.summary},
               {"fix", observation.advice()},
               {"accepted", observation.status == Status::Accepted},
               {"file", observation.file},
               {"line", observation.line},
               {"source", observation.source},
               {"times_seen", observation.times_seen},
               {"place", observation.place},
               {"cause", observation.cause},
               {"site", observation.site},
               {"early_deleter", observation.is_early_deleter},
               {"handles", observation.handles},
               {"stacks", stacks}});
  if (observation.leaked_handles > 0)
    json.update({{"bytes", observation.leaked_bytes}, {"count", observation.leaked_handles}});
  if (observation.is_uncalled || !observation.reached_by.empty())
    json.update({{"reached_by", observation.reached_by}, {"uncalled", observation.is_uncalled}});
  if (!observation.host_signature.empty()) {
    json.update({{"host_signature", observation.host_signature},
                 {"native_signature", observation.native_signature}});
  }
  if (!observation.test.empty()) json["test_name"] = observation.test;
  if (observation.status == Status::Question)
    json.update({{"guess", observation.guess}, {"rule", observation.settling_rule}});
  for (const Attachment& attachment : kAttachments) {
    // The languages of hosts share their fields.
    if (!json.value(attachment.field, "").empty()) continue;
    json[attachment.field] =
        attachment.is_saved_for(observation) ? attachment.path_for(observation) : "";
  }
  return json;
}

Json finding_json(const Finding& finding) {
  Json json = observation_json(finding.lead());
  Json others = Json::array();
  std::set<std::string> ids = finding.lead().other_ids;
  for (const Observation* other : finding.observations | std::views::drop(1)) {
    others.push_back(observation_json(*other));
    ids.insert(other->id);
  }
  json.update(
      {{"other_ids", ids}, {"other_functions", finding.other_functions()}, {"others", others}});
  return json;
}

Observation read_observation(const Json& json, Status status) {
  using Names = std::set<std::string>;
  const std::string severity = json.value("severity", "");
  Observation observation{
      .id = json.at("id"),
      .kind = json.at("kind"),
      .function = json.at("function"),
      .blame = json.value("blame", Blame::Binding),
      .summary = json.value("summary", ""),
      .file = json.value("file", ""),
      .line = json.value("line", 0U),
      .source = json.value("source", ""),
      .program = json.value("program_text", ""),
      .handles = json.value("handles", ""),
      .device = device_named(json.value("device", "cpu")),
      .reproductions = json.value("reproductions", 1U),
      .attempts = json.value("attempts", 1U),
      .times_seen = json.value("times_seen", uint64_t{1}),
      .status = json.value("accepted", false) ? Status::Accepted : status,
      .detail = json.value("detail", ""),
      .place = json.value("place", ""),
      .inner = json.value("inner", ""),
      .out_of_memory = json.value("out_of_memory", false),
      .is_located = json.contains("route"),
      .route = json.value("route", ""),
      .leak_sites = json.value("leak_sites", 0U),
      .leaked_bytes = json.value("leaked_bytes", json.value("bytes", uint64_t{0})),
      .leaked_handles = json.value("count", uint64_t{0}),
      .test = json.value("test_name", ""),
      .value = json.value("value", ""),
      .base_value = json.value("base_value", ""),
      .cause = json.value("cause", ""),
      .site = json.value("site", ""),
      .fix = json.value("fix", ""),
      .is_write = json.value("write", severity == name_of(Severity::High)),
      .is_farfetched = severity == name_of(Severity::Low),
      .is_early_deleter = json.value("early_deleter", false),
      .guess = json.value("guess", ""),
      .settling_rule = json.value("rule", ""),
      .other_functions = json.value("other_functions", Names()),
      .other_ids = json.value("other_ids", Names())};
  if (!is_id(observation.id)) throw InputError("'{}' is not the id of a finding", observation.id);
  for (const Json& stack : json.value("stacks", Json::array()))
    observation.stacks.push_back(read_stack(stack));
  observation.reached_by = json.value("reached_by", Names());
  observation.is_uncalled = json.value("uncalled", false);
  observation.host_signature = json.value("host_signature", "");
  observation.native_signature = json.value("native_signature", "");
  return observation;
}

void read_findings(const Json& findings, Status status, std::vector<Observation>& observations) {
  for (const Json& finding : findings) {
    const size_t lead = observations.size();
    observations.push_back(read_observation(finding, status));
    for (const Json& json : finding.value("others", Json::array())) {
      observations.push_back(read_observation(json, status));
      observations[lead].other_ids.erase(observations.back().id);
      observations[lead].other_functions.erase(observations.back().function);
    }
  }
}

Json identities_json(const std::vector<Observation>& observations) {
  Json list = Json::array();
  for (const Observation& observation : observations) list.push_back(identity_json(observation));
  return list;
}

Json as_utf8(const Json& json) {
  return Json::parse(json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace

Json report_json(const Report& report) {
  Json json = {{"version", kFindingsVersion},  {"command", report.command},
               {"findings", Json::array()},    {"questions", Json::array()},
               {"old", Json::array()},         {"fixed", identities_json(report.fixed)},
               {"refusals", report.refusals},  {"stats", report.stats},
               {"tried_ids", report.tried_ids}};
  for (const Finding& finding : findings_of(report.observations))
    json[list_for(finding.lead().status)].push_back(finding_json(finding));
  for (const MemoryProfile& profile : report.memory) json["memory"].push_back(memory_json(profile));
  if (!report.coverage.empty()) json["coverage"] = coverage_counts(report.coverage);
  return as_utf8(json);
}

Json baseline_json(const std::vector<Observation>& observations) {
  return as_utf8({{"version", kFindingsVersion}, {"findings", identities_json(observations)}});
}

Report read_report(const fs::path& file) {
  return read_json_file(file, "a list of findings", [](const Json& json) {
    if (json.at("version") != kFindingsVersion) {
      throw InputError("its version is {}, and this bindsan reads {}", json["version"].dump(),
                       kFindingsVersion);
    }
    Report report{.stats = json.value("stats", Stats())};
    // Version 0.2.0 did not say, and only its campaigns have both a corpus and a timeline.
    report.command = json.value(
        "command", report.stats.timeline.empty() && report.stats.corpus == 0 ? "earlier" : "fuzz");
    report.tried_ids = json.value("tried_ids", report.tried_ids);
    report.refusals = json.value("refusals", report.refusals);
    read_findings(json.at("findings"), Status::New, report.observations);
    for (const Status status : {Status::Question, Status::Old})
      read_findings(json.value(list_for(status), Json::array()), status, report.observations);
    read_findings(json.value("fixed", Json::array()), Status::New, report.fixed);
    return report;
  });
}

}  // namespace bindsan
