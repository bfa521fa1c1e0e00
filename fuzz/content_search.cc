#include "fuzz/content_search.h"

#include <algorithm>
#include <bit>

#include "fuzz/comparisons.h"
#include "fuzz/library_words.h"
#include "harness/api/call_plan.h"
#include "harness/campaign/program_source.h"
#include "harness/exec/host.h"
#include "harness/generator/content/content_mutator.h"
#include "harness/program/file_value.h"
#include "harness/program/text.h"
#include "harness/worker/confinement.h"

namespace bindsan {
namespace {

constexpr int kMutantsPerParent = 16;
constexpr size_t kLongestExtended = 12;  // In calls.

template <typename Visit>
void for_each_content(const Api& api, const Program& program, const Visit& visit) {
  for (size_t call = 0; call < program.calls.size(); ++call) {
    const List<Value>& args = program.calls[call].args;
    for (size_t param = 0; param < args.size(); ++param) {
      if (args[param].tag != Value::Tag::File && args[param].tag != Value::Tag::Text) continue;
      if (is_content(api.functions[program.calls[call].function].params[param].type, args[param]))
        visit(call, param, args[param].tag == Value::Tag::File);
    }
  }
}

}  // namespace

ContentSearch::ContentSearch(const Api& api, Executor& executor, SearchState& state,
                             Generator& generator, Random& random)
    : api_(api),
      executor_(executor),
      state_(state),
      generator_(generator),
      random_(random),
      constants_(constants_of(executor.host().binding)),
      // A model that is code could do anything once it is mutated.
      mutates_files_(!api.trusts_files || can_confine()) {
  for (const size_t function : generator.catalogue().callable) {
    const std::vector<Param>& params = api.functions[function].params;
    for (size_t param = 0; param < params.size(); ++param) {
      if (params[param].source == Source::Program && takes_file(params[param].type))
        takers_.push_back({.call = function, .param = param});
    }
  }
  std::ranges::stable_partition(takers_, [&](const Slot& slot) {
    const Kind kind = api.functions[slot.call].params[slot.param].type.kind;
    return kind == Kind::File || kind == Kind::FileContent;
  });
}

std::optional<Program> ContentSearch::next() {
  if (!api_.given_files.empty()) start_ = Clock::now();
  std::optional<Program> program = draw();
  if (!program) running_.reset();
  return program;
}

std::optional<Program> ContentSearch::draw() {
  if (mutants_left_ > 0) return mutant();
  const size_t pairs = takers_.size() * api_.given_files.size();
  if (shared_.probes < pairs && random_.percent(50)) return probe(shared_.probes++ % pairs);
  if (pairs > 0 && random_.percent(5)) return probe(random_.below(pairs));
  if (executor_.host().runtime.writes_programs() && random_.percent(30)) return generate();
  // Of a thousand turns. The user's files get about half of the time.
  const bool is_behind = 2 * shared_.given_microseconds <= shared_.all_microseconds;
  const size_t chance_of_given = is_behind ? 250 : 10;
  for (const auto& [family, chance] :
       {std::pair(Family::Given, mutates_files_ ? chance_of_given : 0),
        {Family::Generated, 6},
        {Family::Strings, 3}}) {
    if (shared_.parents[family].count == 0 || random_.below(1000) >= chance) continue;
    std::optional<Program> parent = choose_parent(family);
    if (!parent) continue;
    parent_ = *parent;
    mutants_left_ = kMutantsPerParent;
    running_ = parent_family_ = family;
    is_tracing_ = true;
    start_tracing_comparisons();
    return parent;
  }
  return std::nullopt;
}

std::optional<Program> ContentSearch::probe(size_t number) {
  const size_t given = number % api_.given_files.size();
  const auto [function, param] = takers_[number / api_.given_files.size()];
  if (state_.experience.is_resting(static_cast<int>(function))) return std::nullopt;
  const Type& type = api_.functions[function].params[param].type;
  const std::string& bytes = *api_.given_files[given].bytes;
  const Value file = unchanged_file(api_, given);
  running_ = Family::Given;
  if (const Runtime& runtime = executor_.host().runtime;
      runtime.writes_programs() && (number == given || random_.percent(50))) {
    std::optional<Program> fitting =
        parse_shared(api_, runtime.write_program(random_.next(), format_file(api_, file), bytes));
    if (fitting && !fitting->calls.empty()) return fitting;
  }
  const bool is_cut_short =
      type.kind == Kind::String && !is_counted(type) && bytes.find('\0') != std::string::npos;
  Draft draft(api_);
  if (is_cut_short || !generator_.add_call(draft, static_cast<int>(function))) return std::nullopt;
  Program program = draft.finish();
  pass_file(api_, program.calls.back(), param, file);
  return with_uses(program, program.calls.size() - 1);
}

// A process that dies cannot take back its count, so each crash makes its sort of model rarer.
std::optional<Program> ContentSearch::generate() {
  std::optional<Program> program =
      parse_shared(api_, executor_.host().runtime.write_program(random_.next()));
  const auto is_aimed = [&](const Call& call) { return api_.functions[call.function].is_aimed; };
  if (!program || std::ranges::none_of(program->calls, is_aimed)) return std::nullopt;
  uint64_t sort = 0;
  for_each_content(api_, *program, [&](size_t call, size_t param, bool is_file) {
    if (is_file) sort = hash_text(file_name(api_, program->calls[call].args[param]));
  });
  std::atomic<uint32_t>& crashes = state_.sightings_of(sort);
  if (random_.below(1 + (crashes / 2)) != 0) return std::nullopt;
  ++crashes;
  unfinished_runs_ = &crashes;
  running_ = Family::Generated;
  return program;
}

// The first are the user's own, and the latest have got furthest.
std::optional<Program> ContentSearch::choose_parent(Family family) {
  constexpr size_t kFew = 16;
  constexpr int kMostDraws = 32;
  const ContentState::Parents& parents = shared_.parents[family];
  const size_t count = std::min<size_t>(parents.count, parents.entries.size());
  size_t index = 0;
  for (int draws = 0; draws < kMostDraws; ++draws) {
    index = random_.below(random_.percent(50) ? count : std::min(count, kFew));
    if (random_.percent(50)) index = count - 1 - index;
    if (!shared_.taker(parents.takers[index]).is_indifferent()) break;
  }
  return parse_shared(api_, state_.leads.at(parents.entries[index] % TextLog::kMostTexts));
}

std::optional<Program> ContentSearch::mutant() {
  --mutants_left_;
  List<Slot> files;
  List<Slot> strings;
  for_each_content(api_, parent_, [&](size_t call, size_t param, bool is_file) {
    (is_file ? files : strings).push_back({.call = call, .param = param});
  });
  if (strings.empty() && (files.empty() || !mutates_files_)) return std::nullopt;
  const bool is_of_file =
      mutates_files_ && !files.empty() && (strings.empty() || random_.percent(85));
  const Slot slot = random_.pick(is_of_file ? files : strings);
  // What is looked up in a model has its name there.
  const std::string model =
      files.empty() || is_of_file
          ? ""
          : file_bytes(api_, parent_.calls[files[0].call].args[files[0].param]);
  const Clues clues{.comparisons = comparisons_, .word = [&](Random& random) {
                      return word_in(model.empty() ? constants_ : model, random);
                    }};
  Program program = parent_;
  if (!mutate_content(api_, program.calls[slot.call], slot.param, clues, random_))
    return std::nullopt;
  running_ = parent_family_;
  if (is_of_file && program.calls.size() < kLongestExtended && random_.percent(25))
    return with_uses(program, slot.call);
  return validate(api_, program).empty() ? std::optional(std::move(program)) : std::nullopt;
}

// The uses are of what the call gives, or else of the object that it has loaded something into.
std::optional<Program> ContentSearch::with_uses(const Program& program, size_t loader) {
  constexpr int kMostUses = 3;
  Program named = program;
  Draft draft(api_, variable_count(program));
  if (named.calls[loader].results.empty()) draft.name_results(named.calls[loader]);
  if (!std::ranges::all_of(named.calls, [&](const Call& call) { return draft.add(call); }))
    return std::nullopt;
  List<int> subjects = variables_of(api_, named.calls[loader]);
  for (int i = 0; i < kMostUses && !subjects.empty() && random_.percent(70); ++i) {
    const int subject = random_.percent(60) ? subjects.front() : subjects.back();
    if (!draft.scope().is_live(subject)) break;
    const std::vector<int>& runners = generator_.catalogue().runners;
    const bool has_run = !runners.empty() && random_.percent(50) &&
                         generator_.add_use(draft, subject, random_.pick(runners));
    if (!has_run && !generator_.add_use(draft, subject)) continue;
    for (const int result : draft.calls().back().results) subjects.push_back(result);
  }
  return draft.finish();
}

void ContentSearch::note_loaded(const Value& file) {
  for (size_t i = 0; i < api_.given_files.size(); ++i) {
    if (!shared_.has_loaded[i] && file_name(api_, file) == api_.given_files[i].name)
      shared_.has_loaded[i] = true;
  }
}

// A prebuilt library shows how far it has got only by its errors, and by how much it allocates.
bool ContentSearch::is_news(const Program& program, const Run& run, Slot slot, bool is_seed) {
  constexpr size_t kShortestOwnString = 12;
  const CallRecord& taker = run.calls[slot.call];
  const Value& value = program.calls[slot.call].args[slot.param];
  if (taker.outcome == Outcome::Skipped) return false;
  const uint64_t place = hash_pair(hash_pair(taker.function, slot.param), hash_text("content"));
  if (value.tag == Value::Tag::Text) {
    if (is_seed && value.text.size() >= kShortestOwnString)
      return state_.is_new_feature(hash_pair(place, hash_text(value.text)));
    return taker.outcome == Outcome::Ok && state_.is_new_feature(place);
  }
  const bool is_mutated = is_mutant(api_, value);
  const uint64_t file = hash_pair(place, hash_text(file_name(api_, value)));
  if (is_mutated) shared_.taker(taker.function).note(taker.outcome == Outcome::Error);
  bool is_new = false;
  const auto see = [&](uint64_t feature) { is_new = state_.is_new_feature(feature) || is_new; };
  const Kind kind = api_.functions[taker.function].params[slot.param].type.kind;
  if (taker.outcome == Outcome::Error &&
      (is_mutated || kind == Kind::File || kind == Kind::FileContent))
    see(hash_pair(place, run.latest_error.function != kNone ? run.latest_error.site : 0));
  if (taker.outcome != Outcome::Ok) return is_new;
  if (!is_mutated) note_loaded(value);
  for (size_t i = slot.call; i < program.calls.size(); ++i) {
    const CallRecord& call = run.calls[i];
    if (call.outcome == Outcome::Ok && (i == slot.call || !is_mutated)) {
      see(hash_pair(hash_pair(file, call.function),
                    i == slot.call ? std::bit_width(call.allocations) : 0));
    }
  }
  return is_new;
}

void ContentSearch::note(const Program& program, const Run& run, bool is_seed, bool is_new) {
  if (std::exchange(is_tracing_, false)) stop_tracing_comparisons(comparisons_);
  if (unfinished_runs_ != nullptr) --*std::exchange(unfinished_runs_, nullptr);
  const std::optional<Family> ours = std::exchange(running_, std::nullopt);
  count_time(ours == Family::Given);
  if (run.fault || fails_an_allocation(program)) return;
  bool has_file = false;
  int taker = 0;
  bool is_parent = ours && is_new;
  for_each_content(api_, program, [&](size_t call, size_t param, bool is_file) {
    if (is_file || !has_file) taker = program.calls[call].function;
    has_file = has_file || is_file;
    if (!is_file || ours || is_seed)
      is_parent = is_news(program, run, {.call = call, .param = param}, is_seed) || is_parent;
  });
  if (!is_parent || (has_file && !ours && !is_seed)) return;
  const bool may_be_generated = executor_.host().runtime.writes_programs();
  const Family of_seed = may_be_generated ? Family::Generated : Family::Given;
  const std::string text = format_program(api_, program);
  const int entry = text.size() <= kLargestKeptProgram ? state_.leads.append(text) : kNone;
  if (entry == kNone) return;
  ContentState::Parents& parents =
      shared_.parents[has_file ? ours.value_or(of_seed) : Family::Strings];
  size_t index = parents.count++;
  if (index >= parents.entries.size()) index = random_.below(parents.entries.size());
  parents.entries[index] = entry;
  parents.takers[index] = taker;
}

void ContentSearch::count_time(bool is_of_given) {
  if (api_.given_files.empty()) return;
  const auto spent = std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - start_);
  shared_.all_microseconds += spent.count();
  if (is_of_given) shared_.given_microseconds += spent.count();
}

}  // namespace bindsan
