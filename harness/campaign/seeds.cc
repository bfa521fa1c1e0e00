#include "harness/campaign/seeds.h"

#include <algorithm>

#include "harness/generator/sweep.h"
#include "harness/program/text.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

template <typename Predicate>
bool calls(const Program& program, Predicate predicate) {
  return std::ranges::any_of(program.calls, predicate, &Call::function);
}

}  // namespace

Seeds::Seeds(const Api& api, const OutputFolder& out, const std::vector<Observation>& accepted,
             SearchState& state) {
  size_t unreadable = 0;
  std::string first_problem;
  // Nothing if this run has no use for it.
  const auto read = [&](const fs::path& path) -> std::optional<Program> {
    try {
      Program program = read_program(api, path);
      // A run that makes no misuse does not report one that an earlier run saved.
      if ((state.misuse || std::ranges::none_of(program.calls, &Call::misuse)) &&
          calls(program, [&](int function) { return api.functions[function].is_aimed; }))
        return program;
    } catch (const InputError& error) {
      if (unreadable++ == 0) first_problem = error.what();
    }
    return std::nullopt;
  };
  const auto calls_favourite = [&](const Program& program) {
    return calls(program, [&](int function) {
      return state.experience.functions[function].is_favourite.load();
    });
  };

  std::set<int> known_to_fail;
  std::set<std::string_view> accepted_programs;
  for (const Observation& observation : accepted) {
    if (!observation.out_of_memory) known_to_fail.insert(api.find_function(observation.function));
    accepted_programs.insert(observation.program);
  }
  const std::vector<Observation>& reported = out.earlier_observations();
  for (const fs::path& path : programs_in(out.path() / kFindingsFolder)) {
    const std::optional<Program> program = read(path);
    if (!program) continue;
    Observation observation = saved_observation(path);
    const auto listed = std::ranges::find(reported, observation.id, &Observation::id);
    if (listed != reported.end() && listed->is_located) observation = *listed;
    observation.program = format_program(api, *program);
    observation.device = device_used_by(api, *program);
    known_to_fail.insert(api.find_function(observation.function));
    if (!accepted_programs.contains(observation.program)) saved.push_back(std::move(observation));
  }

  std::vector<Program> corpus;
  for (const fs::path& path : programs_in(out.path() / kCorpusFolder)) {
    std::optional<Program> program = read(path);
    if (!program) continue;
    corpus.push_back(std::move(*program));
    old_corpus.insert(path);
  }
  std::ranges::stable_partition(corpus, calls_favourite);
  for (const Program& program : corpus)
    state.saved_corpus.texts.append(format_program(api, program));
  if (unreadable > 0) {
    warning = fmt::format("skipping {} that this target cannot run, such as {}",
                          counted(unreadable, "saved program"), first_problem);
  }

  std::vector<Program> swept = sweep(api);
  if (state.experience.favourite_count > 0) std::erase_if(swept, std::not_fn(calls_favourite));
  // A short run must get to the code of which nothing is known.
  std::ranges::stable_partition(swept, [&](const Program& program) {
    return !calls(program, [&](int function) { return known_to_fail.contains(function); });
  });
  for (const Program& program : swept) state.sweep.texts.append(format_program(api, program));
}

bool Seeds::prune_corpus(const OutputFolder& out, const SearchState& state) {
  if (!state.saved_corpus.is_done()) return false;
  for (size_t i = 0; i < state.corpus.size(); ++i)
    old_corpus.erase(out.corpus_entry(state.corpus.at(i)));
  for (const fs::path& path : old_corpus) {
    if (path == out.corpus_entry(read_file(path))) fs::remove(path);
  }
  return true;
}

}  // namespace bindsan
