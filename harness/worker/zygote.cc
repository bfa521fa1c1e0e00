#include "harness/worker/zygote.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>

#include "harness/support/error.h"
#include "harness/support/process.h"
#include "harness/worker/protocol.h"

namespace bindsan {
namespace {

void clean_scratch(const fs::path& scratch) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(scratch, ignored)) {
    if (entry.path().filename() != kTargetFile) fs::remove_all(entry, ignored);
  }
}

// Kills the child if the supervisor goes first.
int wait_for(pid_t child, int socket) {
  constexpr long kPidfdOpen = 434;
  constexpr int kMillisecondsIfNoPidfd = 20;
  const Descriptor death(static_cast<int>(syscall(kPidfdOpen, child, 0)));
  std::array<pollfd, 2> events = {{{.fd = socket}, {.fd = death.number(), .events = POLLIN}}};
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    poll(events.data(), events.size(), death.number() < 0 ? kMillisecondsIfNoPidfd : -1);
    if (events[0].revents != 0) kill(child, SIGKILL);
  }
  return status;
}

// This process is a subreaper, so the orphans of each child become its children in their turn.
void end_descendants() {
  while (waitpid(-1, nullptr, WNOHANG) >= 0) {
    pid_t child = 0;
    if (!(std::ifstream("/proc/thread-self/children") >> child)) return;
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
  }
}

bool is_asked_to_fork(int socket) {
  while (const std::optional<Signal> signal = receive_signal(socket)) {
    if (signal->kind == Signal::Kind::Fork) return true;
  }
  return false;
}

}  // namespace

void leave_janitor(int socket, const fs::path& scratch) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t child = check_system_call(fork(), "fork");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return;
  }
  wait_for(child, socket);
  end_descendants();
  std::error_code ignored;
  fs::remove_all(scratch, ignored);
  _exit(0);
}

void fork_children(int socket, const fs::path& scratch, const std::function<void()>& serve) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  do {
    clean_scratch(scratch);
    const pid_t child = check_system_call(fork(), "fork");
    if (child == 0) serve();
    const int status = wait_for(child, socket);
    end_descendants();
    send_signal(socket, {.kind = Signal::Kind::Died, .value = status});
    // The supervisor reads the log, and then asks for the next child.
  } while (is_asked_to_fork(socket));
  _exit(0);
}

}  // namespace bindsan
