#include "harness/campaign/call_walk.h"

#include <algorithm>

#include "harness/api/schema_model.h"
#include "harness/generator/edge_cases.h"
#include "harness/generator/relatives.h"
#include "harness/generator/repairs.h"
#include "harness/program/scope.h"
#include "harness/program/text.h"

namespace bindsan {
namespace {

constexpr int kBreakingSteps = 24;
constexpr int kRepairingSteps = 32;
constexpr int kDetourSteps = 4;

Program up_to(Program program, size_t call) {
  program.calls.resize(call + 1);
  return program;
}

}  // namespace

CallWalk::CallWalk(const Api& api, SearchState& state, ProgramSource& source, Random& random)
    : api_(api), state_(state), source_(source), random_(random), relatives_(relatives_in(api)) {}

std::optional<Program> CallWalk::from(const Shelf& shelf) {
  const std::optional<size_t> entry = shelf.pick(random_);
  std::optional<Program> program =
      entry ? parse_shared(api_, state_.leads.at(*entry)) : std::nullopt;
  return program && !program->calls.empty() ? program : std::nullopt;
}

void CallWalk::shelve(Shelf& shelf, const Program& program) {
  shelf.add(state_.leads.append(format_program(api_, program)), random_);
}

std::optional<Program> CallWalk::fresh_call(int function) {
  Generator& generator = source_.generator();
  Draft draft(api_, kMostVariables / 4);
  // An object takes a call that works, which a walk of its own has found.
  for_each_handle_input(api_.functions[function], [&](const Type& type) {
    const std::vector<int>& makers = generator.catalogue().handles[type.handle].makers;
    if (api_.handles[type.handle].is_tensor || makers.empty() || !draft.calls().empty()) return;
    for (const Call& call : from(state_.variants[random_.pick(makers)]).value_or(Program()).calls)
      draft.add(call);
  });
  if (!generator.add_call(draft, function)) return std::nullopt;
  CallEditor call(api_, draft.finish());
  const std::vector<int>& forms = api_.functions[function].forms;
  if (forms.front() != 0 || random_.percent(15)) {
    const int form = random_.pick(forms);
    bool takes_form = true;
    for (const CallEditor::Tensor& tensor : call.tensors()) {
      if (std::exchange(takes_form, random_.percent(50))) tensor[kForm] = form;
    }
  }
  return call.finish();
}

std::optional<Program> CallWalk::like(Program model, int function) {
  std::optional<Program> own = from(state_.variants[function]);
  if (!own) own = fresh_call(function);
  if (!own) return std::nullopt;
  CallEditor call(api_, std::move(*own));
  CallEditor relative(api_, std::move(model));
  take_arguments(call, relative);
  return call.finish();
}

std::optional<Program> CallWalk::start_for(int function) {
  const size_t choice = random_.below(100);
  const std::vector<int>& relatives = relatives_[function];
  std::optional<Program> start;
  if (state_.variants[function].count > 0 && choice < 88) return from(state_.variants[function]);
  if (choice % 3 == 0 && !relatives.empty()) {
    start = from(state_.variants[random_.pick(relatives)]);
    if (start) start = like(std::move(*start), function);
  } else if (choice % 3 == 1) {
    start = from(state_.near_misses[function]);
  }
  return start ? start : fresh_call(function);
}

void CallWalk::begin() {
  // Where there are few functions, each deserves more.
  const uint64_t most_attempts = 5000 + (1'000'000 / api_.functions.size());
  function_ = source_.generator().choose_function();
  current_ = start_for(function_).value_or(Program());
  standing_ = Standing::Untried;
  detour_left_ = 0;
  const FunctionExperience& known = state_.experience.functions[function_];
  const bool seems_hopeless = known.successes == 0 && known.calls > most_attempts;
  steps_left_ = seems_hopeless && random_.percent(90) ? 1 : kRepairingSteps;
}

void CallWalk::add_backward_pass(Program& program) {
  const List<int> results = program.calls.back().results;
  const std::vector<HandleResult> kinds = api_.functions[function_].handle_results();
  if (results.empty() || !api_.handles[kinds.front().handle].is_tensor) return;
  const bool differentiates = random_.percent(75);
  CallEditor call(api_, std::move(program));
  for (const CallEditor::Tensor& tensor : call.tensors()) {
    if (differentiates && !call.function().params[tensor.param].is_mutable &&
        call.codes(kDtype)[tensor[kDtype]].dtype->encoding >= Dtype::Encoding::Float)
      tensor[kRequiresGradient] = random_.percent(80) ? 1 : 0;
  }
  program = call.finish();
  subject_ = program.calls.size() - 1;
  program.calls.push_back(call_on(api_,
                                  index_of(differentiates ? Builtin::Backward : Builtin::Read),
                                  program.calls.back().results.front()));
}

Program CallWalk::step() {
  Program program = current_;
  if (standing_ != Standing::Untried) {
    ValueMaker& values = source_.generator().values();
    CallEditor call(api_, std::move(program));
    if (standing_ == Standing::Fails) {
      repair_call(call, clues_, values, random_);
    } else {
      do {
        break_one_condition(call, values, random_);
      } while (random_.percent(20));
    }
    program = call.finish();
  }
  subject_ = program.calls.size() - 1;
  if (standing_ == Standing::Works && random_.percent(8)) add_backward_pass(program);
  return program;
}

Program CallWalk::next() {
  constexpr int kMostDraws = 50;
  const Experience& experience = state_.experience;
  for (int i = 0; i < kMostDraws; ++i) {
    if (steps_left_ <= 0 || experience.is_resting(function_)) begin();
    steps_left_ = current_.calls.empty() ? 0 : steps_left_ - 1;
    if (current_.calls.empty()) continue;
    Program program = step();
    if (experience.dares(program, random_) && validate(api_, program).empty()) return program;
    if (standing_ == Standing::Untried) steps_left_ = 0;
  }
  steps_left_ = 0;
  subject_ = SIZE_MAX;
  return source_.next();
}

void CallWalk::note_success(const Program& program) {
  constexpr size_t kMostElements = 512;
  CallEditor call(api_, up_to(program, subject_));
  const auto is_new = [&](uint64_t what, int64_t value) {
    return state_.is_new_feature(
        hash_pair(hash_pair(hash_pair(function_, hash_text("works")), what), value));
  };
  // An empty tensor gets past most checks, and no further than that.
  bool is_empty = false;
  bool is_large = has_large_number(api_, program);
  const List<CallEditor::Tensor> tensors = call.tensors();
  for (const CallEditor::Tensor& tensor : tensors) {
    const size_t count = tensor.element_count(kMostElements);
    is_empty = is_empty ||
               (count == 0 && call.function().params[tensor.param].type.role != Role::Destination);
    is_large = is_large || count == kMostElements;
  }
  bool is_news = false;
  if (!is_empty && !is_large) {
    is_news = is_new(0, 0);
    if (!tensors.empty()) {
      is_news |= is_new(1, std::ssize(tensors.front().extents()));
      is_news |= tensors.front().element_count(4) == 4 && is_new(2, tensors.front()[kDtype]);
      is_news |= is_new(3, tensors.front()[kForm]);
    }
    for (int i = 0; i < std::ssize(call.function().params); ++i) {
      const Value& value = call.argument(i);
      const int64_t mode =
          value.tag == Value::Tag::Int ? std::clamp<int64_t>(value.integer, 0, 3) : 0;
      is_news |= is_new(4 + i, value.is_null()
                                   ? -1
                                   : mode + static_cast<int64_t>(hash_text(value.text) % 16 * 4));
    }
  }
  const bool moves =
      standing_ != Standing::Works || (!is_large && random_.percent(is_empty ? 10 : 25));
  if (!is_news && !moves) return;
  Program worked = call.finish();
  if (is_news) shelve(state_.variants[function_], worked);
  if (!moves) return;
  if (standing_ != Standing::Works && detour_left_ == 0) steps_left_ = kBreakingSteps;
  current_ = std::move(worked);
  standing_ = Standing::Works;
  detour_left_ = 0;
}

void CallWalk::note_error(const Program& program, std::string_view message) {
  const uint64_t check = hash_pair(function_, check_behind(message));
  const uint32_t count = ++state_.sightings_of(check);
  if (std::exchange(detour_left_, std::max(detour_left_ - 1, 0)) == 1) {
    current_ = std::move(working_);
    standing_ = Standing::Works;
    return;
  }
  if (standing_ == Standing::Works) {
    // The others may be made to agree with what was broken.
    if (count > 2 && !random_.percent(4)) return;
    working_ = std::move(current_);
    detour_left_ = kDetourSteps;
  } else if (standing_ == Standing::Fails) {
    const bool is_progress =
        check == check_ ? random_.percent(25) : count < state_.sightings_of(check_);
    if (!is_progress && !random_.percent(3)) return;
    if (count == 1 && detour_left_ == 0) steps_left_ = std::max(steps_left_, kRepairingSteps);
  }
  current_ = up_to(program, subject_);
  if (count <= 2 && state_.variants[function_].count == 0)
    shelve(state_.near_misses[function_], current_);
  standing_ = Standing::Fails;
  check_ = check;
  clues_ = ErrorClues(CallEditor(api_, current_), message);
}

void CallWalk::note(const Program& program, const Run& run) {
  if (subject_ >= program.calls.size()) return;
  const Outcome outcome = run.calls[subject_].outcome;
  if (outcome == Outcome::Ok) return note_success(program);
  if (outcome == Outcome::Error) return note_error(program, run.latest_error.text.view());
  if (standing_ == Standing::Untried) steps_left_ = 0;  // One of its tensors cannot be made.
}

void CallWalk::pass_on(const Program& program, size_t call) {
  constexpr size_t kMostRelatives = 8;
  const int crashed = program.calls[call].function;
  // Only the first few, since each relative that crashes passes it on in its turn.
  if (state_.experience.functions[crashed].crashes > 2) return;
  size_t queued = 0;
  for (const int relative : relatives_[crashed]) {
    if (state_.experience.functions[relative].crashes > 0 || ++queued > kMostRelatives) continue;
    const std::optional<Program> similar = like(up_to(program, call), relative);
    if (similar && validate(api_, *similar).empty())
      state_.sweep.texts.append(format_program(api_, *similar));
  }
}

}  // namespace bindsan
