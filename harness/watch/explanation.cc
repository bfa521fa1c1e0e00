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
  const char* call_event = "misused";
  const char* first_event = "created";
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
    {kinds::kReleaseDuringCall, "is given a {type} as '{place}' that the finalizer releases", "",
     "in use"},
    {kinds::kUnpinnedArray,
     "keeps the array '{place}', which the host has unpinned and the collector has moved", "",
     "in use", "lent"},
    {kinds::kCollectedDelegate,
     "keeps the delegate '{place}', which is called after it was collected", "", "called", "lent"},
});

std::vector<const Journal::RecentCall*> in_order(const Journal& journal) {
  std::vector<const Journal::RecentCall*> calls;
  for (const Journal::RecentCall& call : journal.recent_calls) {
    if (call.number != 0 && call.event.thread != 0) calls.push_back(&call);
  }
  std::ranges::sort(calls, {}, [](const Journal::RecentCall* call) { return call->number.load(); });
  return calls;
}

// As C# writes it.
std::string dotted_name(const Frame& frame) {
  std::string name = frame.symbol;
  std::ranges::replace(name, '+', '.');
  if (const size_t scope = name.find("::"); scope != std::string::npos) name.replace(scope, 2, ".");
  return name;
}

}  // namespace

void put_at(Observation& finding, const Frame& place, const Function& function) {
  finding.file = place.line != 0 ? place.file : function.file;
  finding.line = place.line != 0 ? place.line : function.line;
}

std::string host_finding_id(const Observation& finding, const std::string& cause,
                            const Frame& culprit) {
  return finding_id(fmt::format("{} {} {} {}", finding.kind, finding.function, cause,
                                short_symbol(culprit.symbol)));
}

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

Frame Explainer::user_frame(const Stack& stack) {
  if (user_frames_) return user_frames_->find(stack.frames);
  user_frames_.emplace(library_, plan_.handles);
  std::set<std::pair<uintptr_t, uint32_t>> callers;
  const Journal& journal = process_.journal();
  for (uint32_t origin = Journal::kMostRoutines; origin < process_.origins_used(); ++origin) {
    if (routine_of({.origin = origin}).is_release &&
        callers
            .emplace(journal.origins[origin].return_addresses.front(),
                     journal.descriptions[origin].frames.front())
            .second) {
      user_frames_->note_release_by(process_.caller_of({.origin = origin}));
    }
  }
  return user_frames_->find(stack.frames);
}

// The mistake is in the method that calls the binding, whoever has called that.
void Explainer::blame_wrapper(Observation& finding, const Incident& incident) {
  const std::vector<Frame>& frames = finding.stacks.front().frames;
  const Frame wrapper = frames.empty() ? Frame{.symbol = "the wrapper"} : frames.front();
  const std::string method = dotted_name(wrapper);
  finding.summary += ", since " + method + " does not keep its owner alive";
  const auto caller = std::ranges::find_if(
      frames, [&](const Frame& frame) { return scope_of(frame) != scope_of(wrapper); });
  if (caller != frames.end() && caller->module == wrapper.module) {
    finding.summary += " for " + dotted_name(*caller);
    finding.other_functions.insert(dotted_name(*caller));
  }
  finding.cause = finding.kind + " " + (frames.empty() ? finding.function : method);
  finding.fix = fmt::format(
      "In {}, call GC.KeepAlive after {} on each object whose handle it passes, or hold the {} in "
      "a SafeHandle.",
      method, finding.function, plan_.handles.at(incident.expected_type).name);
  finding.id = host_finding_id(finding, "finalized", wrapper);
  put_at(finding, wrapper.line != 0 ? wrapper : UserFrames(library_, plan_.handles).find(frames),
         api_.functions.at(routine_of(incident.call).function));
}

Observation Explainer::explain(const Incident& incident) {
  const Wording& wording = kWordings.at(static_cast<size_t>(incident.misuse));
  // The binding said that the host owns it, so the host did as it was told.
  const bool is_broken_promise = incident.misuse == Misuse::StackRelease && incident.was_promised;
  const Function& function = api_.functions.at(routine_of(incident.call).function);
  Observation finding{
      .kind = wording.kind,
      .function = function.name,
      .blame = is_broken_promise ? Blame::Binding : Blame::Host,
      .summary = summary_of(incident),
      .stacks = {process_.stack_of(wording.call_event, incident.call, incident.unwound)}};
  if (is_broken_promise)
    finding.summary += "; " + routine_of(incident.created).name + " handed it over as owned";
  finding.test = process_.test_of(incident.call);
  for (const auto& [title, event] : {std::pair(wording.other_event, incident.other),
                                     {"released", incident.released},
                                     {wording.first_event, incident.created}}) {
    if (event.thread == 0) continue;
    finding.stacks.push_back(process_.stack_of(title, event));
    finding.stacks.back().thread += ", in " + routine_of(event).name;
    // A finalizer runs outside any test.
    if (finding.test.empty()) finding.test = process_.test_of(event);
  }
  if (incident.misuse == Misuse::Finalized) {
    blame_wrapper(finding, incident);
    return finding;
  }
  // What was lent wrongly is mended where it was lent, whichever call then shows it.
  const bool is_loan =
      incident.misuse == Misuse::UnpinnedArray || incident.misuse == Misuse::CollectedDelegate;
  const Stack& stack = is_loan ? finding.stacks.back() : finding.stacks.front();
  const Frame culprit = stack.frames.empty() ? Frame() : stack.frames.front();
  const Function& blamed =
      is_loan ? api_.functions.at(routine_of(incident.created).function) : function;
  finding.function = blamed.name;
  put_at(finding, is_loan && culprit.line != 0 ? culprit : user_frame(stack), blamed);
  const bool has_maker = incident.created.thread != 0 && !is_loan;
  finding.id = host_finding_id(
      finding, has_maker ? routine_of(incident.created).name : incident.place, culprit);
  return finding;
}

MemoryPath Explainer::path_of(const Event& event) {
  return {.function = routine_of(event).name,
          .test = std::string(process_.test_of(event)),
          .stack = process_.stack_of("created", event)};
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
