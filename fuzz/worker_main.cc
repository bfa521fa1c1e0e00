// The process in which a binding runs. Only a supervisor starts it.
//
//   bindsan-worker SCRATCH_FOLDER replay|search
//   bindsan-worker SCRATCH_FOLDER run COMMAND...
//
// The second form is for a tool that must start the process itself: each child runs the command,
// which starts the first form under that tool.
#include <unistd.h>

#include <cstdio>
#include <optional>

#include "fuzz/search.h"
#include "harness/exec/process_guard.h"
#include "harness/support/shared_memory.h"
#include "harness/worker/server.h"
#include "harness/worker/zygote.h"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): the supervisor reports it.
  using namespace bindsan;
  if (argc < 3) {
    std::fputs("bindsan-worker is started by bindsan, and not by hand.\n", stderr);
    return 2;
  }
  if (std::string_view(argv[2]) == "run") {
    fork_children(kSocketDescriptor, argv[1], [&] {
      execvp(argv[3], &argv[3]);
      std::perror(argv[3]);
      _exit(1);
    });
  }
  std::optional<Shared<SearchState>> state;
  if (std::string_view(argv[2]) == "search")
    state.emplace(moved_above(Descriptor(kSearchDescriptor), kFirstOwnDescriptor));
  std::optional<Search> search;
  serve(argv[1], [&](const Api& api, Executor& executor, Mailbox& mailbox) -> SearchHandler {
    if (state) search.emplace(api, executor, **state, mailbox);
    return [&](uint64_t seed) { return search->run(seed); };
  });
}
