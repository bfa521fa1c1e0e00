#include "fuzz/follow_ups.h"

#include <algorithm>
#include <set>

namespace bindsan {
namespace {

// One read is enough for a tensor. For anything else, it is not known which function looks inside.
std::vector<int> users_to_try(const Generator& generator, Random& random, int handle) {
  constexpr size_t kMostUsers = 12;
  if (const int read = generator.api().handles[handle].read; read != kNone) return {read};
  const std::vector<int>& users = generator.catalogue().handles[handle].users;
  std::vector<int> chosen;
  for (size_t i = 0, start = random.next() % 1024; i < std::min(users.size(), kMostUsers); ++i) {
    chosen.push_back(users[(start + i) % users.size()]);
  }
  return chosen;
}

}  // namespace

std::vector<Program> with_relatives_released(Generator& generator, Random& random,
                                             const Program& program) {
  constexpr size_t kMostRelatives = 4;
  Draft start(generator.api(), variable_count(program));
  for (const Call& call : program.calls) start.add(call);
  std::set<int> relatives;
  for (const int variable : variables_of(generator.api(), program.calls.back())) {
    if (start.scope().is_live(variable) && relatives.size() < kMostRelatives)
      relatives.insert(variable);
  }

  std::vector<Program> programs;
  for (const int victim : relatives) {
    Draft released = start;
    if (!generator.add_release(released, victim, /*on_finalizer=*/false)) continue;
    for (const int survivor : relatives) {
      if (!released.scope().is_live(survivor)) continue;
      for (const int user :
           users_to_try(generator, random, released.scope().variables()[survivor].handle)) {
        Draft used = released;
        if (generator.add_use(used, survivor, user)) programs.push_back(used.finish());
      }
    }
  }
  return programs;
}

std::vector<Program> with_allocations_failing(const Program& program, uint32_t allocations) {
  constexpr uint32_t kAtEachEnd = 4;
  std::vector<Program> programs;
  for (uint32_t failing = 1; failing <= allocations; ++failing) {
    if (failing == kAtEachEnd + 1) failing = std::max(failing, allocations - kAtEachEnd + 1);
    programs.emplace_back(program).calls.back().failing_allocation = failing;
  }
  return programs;
}

}  // namespace bindsan
