// What a campaign starts from: what earlier runs have saved, and the sweep.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "harness/campaign/search_state.h"
#include "harness/report/output_folder.h"

namespace bindsan {

struct Seeds {
  // Queues the sweep and the saved corpus in `state`, whose favourites are settled.
  Seeds(const Api& api, const OutputFolder& out, const std::vector<Observation>& accepted,
        SearchState& state);

  // Only entries that were run, and that still have the name of their content: any other is the
  // user's own work. False if the run has not got through them.
  bool prune_corpus(const OutputFolder& out, const SearchState& state);

  std::vector<Observation> saved;  // Those that are not accepted, as far as their files tell.
  std::set<fs::path> old_corpus;
  std::string warning;  // Of saved programs that this target cannot run.
};

}  // namespace bindsan
