#include "harness/watch/explanation.h"

#include <fmt/ranges.h>

#include "harness/api/raw_values.h"
#include "harness/report/terminal.h"
#include "harness/support/text.h"

namespace bindsan::watch {
namespace {

using CallState = Journal::RecentCall::State;

struct Wording {
  const char* kind;
  const char* summary;
  const char* other_event = "";
};

// In the order of enum Misuse.
constexpr auto kWordings = std::to_array<Wording>({
    {"", ""},
    {kinds::kDoubleRelease, "releases a {type} that {releaser} has released already"},
    {kinds::kUseAfterRelease, "is given a {type} as '{place}' that {releaser} has released"},
    {kinds::kBorrowedRelease, "releases a {type} that the host has only borrowed, from {maker}"},
    {kinds::kStackRelease, "releases a {type} that is the address of a variable on a stack"},
    {kinds::kWrongHandleType,
     "is given a {actual} from {maker} as '{place}', which must be a {type}"},
    {kinds::kReleaseDuringCall, "releases a {type} that a call on another thread is using",
     "in use"},
    {kinds::kParentReleasedFirst,
     "releases a {type} while a handle from {other} still depends on it", "borrower"},
    {kinds::kParentReleasedFirst,
     "is given a {type} as '{place}' whose parent {releaser} has released"},
    {kinds::kGarbagePointer, "is given '{place}', which points to no memory; is it initialised?"},
});

std::vector<const Journal::RecentCall*> in_order(const Journal& journal) {
  std::vector<const Journal::RecentCall*> calls;
  for (const Journal::RecentCall& call : journal.recent_calls) {
    if (call.number != 0 && call.event.thread != 0) calls.push_back(&call);
  }
  std::ranges::sort(calls, {}, [](const Journal::RecentCall* call) { return call->number.load(); });
  return calls;
}

}  // namespace

const Routine& Explainer::routine_of(const Event& event) const {
  return plan_.routines.at(process_.routine_of(event));
}

std::string Explainer::summary_of(const Incident& incident) const {
  const auto type = [&](int index) { return index == kNone ? "" : plan_.handles.at(index).name; };
  const auto caller = [&](const Event& event) { return routine_of(event).name; };
  return fmt::format(fmt::runtime(kWordings.at(static_cast<size_t>(incident.misuse)).summary),
                     fmt::arg("type", type(incident.expected_type)),
                     fmt::arg("actual", type(incident.actual_type)),
                     fmt::arg("place", incident.place), fmt::arg("maker", caller(incident.created)),
                     fmt::arg("releaser", caller(incident.released)),
                     fmt::arg("other", caller(incident.other)));
}

// The id holds names only, so that it lasts while either side is edited.
void Explainer::locate(Observation& finding, const Event& event, const std::string& cause) const {
  const Function& function = api_.functions.at(routine_of(event).function);
  const std::vector<Frame>& frames = finding.stacks.front().frames;
  const bool has_line = !frames.empty() && frames.front().line != 0;
  finding.function = function.name;
  finding.file = has_line ? frames.front().file : function.file;
  finding.line = has_line ? frames.front().line : function.line;
  finding.id = finding_id(fmt::format("{} {} {} {}", finding.kind, finding.function, cause,
                                      frames.empty() ? "" : short_symbol(frames.front().symbol)));
}

Observation Explainer::explain(const Incident& incident) {
  const Wording& wording = kWordings.at(static_cast<size_t>(incident.misuse));
  // The binding said that the host owns it, so the host did as it was told.
  const bool is_broken_promise = incident.misuse == Misuse::StackRelease && incident.was_promised;
  Observation finding{.kind = wording.kind,
                      .blame = is_broken_promise ? Blame::Binding : Blame::Host,
                      .summary = summary_of(incident),
                      .stacks = {process_.stack_of("misused", incident.call, incident.unwound)}};
  if (is_broken_promise)
    finding.summary += "; " + routine_of(incident.created).name + " handed it over as owned";
  for (const auto& [title, event] : {std::pair(wording.other_event, incident.other),
                                     {"released", incident.released},
                                     {"created", incident.created}}) {
    if (event.thread == 0) continue;
    finding.stacks.push_back(process_.stack_of(title, event));
    finding.stacks.back().thread += ", in " + routine_of(event).name;
  }
  const bool has_maker = incident.created.thread != 0;
  locate(finding, incident.call, has_maker ? routine_of(incident.created).name : incident.place);
  return finding;
}

std::vector<LiveHandles> Explainer::live_handles() {
  std::vector<LiveHandles> groups;
  for (uint32_t origin = 0; origin < Journal::kMostOrigins; ++origin) {
    const int64_t count = process_.journal().live_handles[origin];
    if (count <= 0) continue;
    const Event event{.origin = origin};
    Observation finding{.kind = kinds::kHandleLeak,
                        .blame = Blame::Host,
                        .stacks = {process_.stack_of("created", event)}};
    locate(finding, event, "");
    groups.push_back({.count = count, .finding = std::move(finding)});
  }
  return groups;
}

bool Explainer::is_in_call() const {
  return std::ranges::any_of(in_order(process_.journal()), [](const Journal::RecentCall* call) {
    return call->state == CallState::Running;
  });
}

std::string Explainer::format_call(const Journal::RecentCall& call) const {
  const auto format_word = [](const Param& param, uint64_t word) {
    return param.type.kind < Kind::Handle ? std::to_string(load_integer(&word, param.type))
                                          : fmt::format("{:#x}", word);
  };
  const Routine& routine = routine_of(call.event);
  std::vector<std::string> arguments;
  for (const Param& param : routine.params) {
    const size_t word = param.offset / sizeof(uint64_t);
    const bool is_kept = word < call.integers.size() && param.type.kind != Kind::Struct;
    arguments.push_back(is_kept ? format_word(param, call.integers[word]) : "_");
  }
  std::string ending = call.state == CallState::Running ? "  did not return" : "";
  if (call.state == CallState::Opaque) ending = "  outside the model";
  const Kind result = routine.result.type.kind;
  if (call.state == CallState::Returned && result != Kind::Void && result != Kind::Float)
    ending = " = " + format_word(routine.result, call.result);
  return fmt::format("  thread {}  {}({}){}\n", call.event.thread, routine.name,
                     fmt::join(arguments, ", "), ending);
}

std::string Explainer::last_calls() {
  constexpr size_t kShown = 10;
  const std::vector<const Journal::RecentCall*> calls = in_order(process_.journal());
  std::string text;
  for (size_t i = 0; i < calls.size(); ++i) {
    const bool is_running = calls[i]->state == CallState::Running;
    if (is_running || i + kShown >= calls.size()) text += format_call(*calls[i]);
    if (is_running) text += format_host_stack(process_.stack_of("called", calls[i]->event));
  }
  return text;
}

}  // namespace bindsan::watch
