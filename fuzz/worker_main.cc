// bindsan-worker TARGET_FILE SCRATCH_FOLDER: the process in which a binding runs. Only a
// supervisor starts it.
#include <cstdio>
#include <optional>

#include "fuzz/search.h"
#include "harness/support/shared_memory.h"
#include "harness/worker/server.h"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): the supervisor reports it.
  using namespace bindsan;
  if (argc != 3) {
    std::fputs("bindsan-worker is started by bindsan, and not by hand.\n", stderr);
    return 2;
  }
  std::optional<Shared<SearchState>> state;
  std::optional<Search> search;
  return serve(
      argv[1], argv[2], [&](const Api& api, Executor& executor, Mailbox& mailbox, uint64_t seed) {
        if (!search)
          search.emplace(api, executor, *state.emplace(Descriptor(kSearchDescriptor)), mailbox);
        return search->run(seed);
      });
}
