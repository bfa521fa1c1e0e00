#include "harness/worker/dotnet_zygote.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <thread>

namespace bindsan {

void fork_dotnet_children(DotnetHost& dotnet, int socket, const fs::path& scratch,
                          const ChildWork& work) {
  struct IsChild : std::exception {};
  static std::atomic<bool> has_left_runtime = false;
  static const std::function<void()> fork_all = [&] {
    while (!has_left_runtime) std::this_thread::yield();
    try {
      fork_children(
          socket, scratch,
          {.prepare = work.prepare, .serve = [] { throw IsChild(); }, .spares = work.spares});
    } catch (const IsChild&) {
      std::thread([serve = work.serve] {
        pthread_setname_np(pthread_self(), "program");
        serve();
      }).detach();
    }
  };
  dotnet.run_on_finalizer_thread([] { fork_all(); });
  has_left_runtime = true;
  for (;;) pause();
}

}  // namespace bindsan
