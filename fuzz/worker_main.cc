// The process in which a binding runs. Only a supervisor starts it.
//
//   bindsan-worker SCRATCH_FOLDER replay|search|base [direct]
//   bindsan-worker SCRATCH_FOLDER inspect STEP...
//
// With `direct`, it runs programs itself, and does not fork.
#include <cstdio>
#include <optional>

#include "fuzz/edge_coverage.h"
#include "fuzz/search.h"
#include "harness/exec/host.h"
#include "harness/exec/process_guard.h"
#include "harness/support/shared_memory.h"
#include "harness/worker/inspection.h"
#include "harness/worker/server.h"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): the supervisor reports it.
  using namespace bindsan;
  if (argc < 3) {
    std::fputs("bindsan-worker is started by bindsan, and not by hand.\n", stderr);
    return 2;
  }
  if (std::string_view(argv[2]) == "inspect") inspect(argv[1], {argv + 3, argv + argc});
  std::optional<Shared<SearchState>> state;
  if (std::string_view(argv[2]) == "search")
    state.emplace(copy_above(kSearchDescriptor, kFirstOwnDescriptor));
  std::optional<Search> search;
  serve({argv, argv + argc},
        [&](const Api& api, Executor& executor, Mailbox& mailbox) -> SearchHandler {
          if (state) {
            (*state)->edge_count = mark_edges_of(executor.host().binding, (*state)->edges_taken);
            search.emplace(api, executor, **state, mailbox);
          }
          return [&](uint64_t seed) { return search->run(seed); };
        });
}
