#include "harness/worker/zygote.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <fstream>
#include <sstream>

#include "harness/exec/process_guard.h"
#include "harness/support/error.h"
#include "harness/support/process.h"
#include "harness/worker/protocol.h"

namespace bindsan {
namespace {

struct Child {
  pid_t id;
  Descriptor gate;  // A signal on it gives the child its turn.
};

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
void end_descendants(const std::deque<Child>& spared = {}) {
  for (bool has_ended_any = true; std::exchange(has_ended_any, false);) {
    // Orphans go to the main thread, which need not be the one that forks.
    std::stringstream children;
    for (const fs::directory_entry& thread : fs::directory_iterator("/proc/self/task")) {
      children << std::ifstream(thread.path() / "children").rdbuf();
      children.clear();  // An empty file counts as a failure.
    }
    for (pid_t child = 0; children >> child;) {
      if (std::ranges::count(spared, child, &Child::id) > 0) continue;
      kill(child, SIGKILL);
      waitpid(child, nullptr, 0);
      has_ended_any = true;
    }
  }
}

// Adds a child that prepares itself at once, and serves when it is told to.
void add_child(std::deque<Child>& waiting, const ChildWork& work) {
  auto [ours, theirs] = make_socket_pair(SOCK_SEQPACKET);
  if (const pid_t child = check_system_call(fork(), "fork"); child != 0) {
    waiting.push_back({.id = child, .gate = std::move(ours)});
    return;
  }
  waiting.clear();
  ours = Descriptor();
  Descriptor gate = copy_above(std::exchange(theirs, Descriptor()).number(), kFirstOwnDescriptor);
  if (work.prepare) work.prepare();
  if (!receive_signal(gate.number())) _exit(0);
  gate = Descriptor();
  work.serve();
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

void fork_children(int socket, const fs::path& scratch, const ChildWork& work) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::deque<Child> waiting;
  do {
    clean_scratch(scratch);
    if (waiting.empty()) add_child(waiting, work);
    const pid_t child = waiting.front().id;
    send_signal(waiting.front().gate.number(), {});
    waiting.pop_front();
    while (waiting.size() < work.spares) add_child(waiting, work);
    const int status = wait_for(child, socket);
    end_descendants(waiting);
    send_signal(socket, {.kind = Signal::Kind::Died, .value = status});
    // The supervisor reads the log, and then asks for the next child.
  } while (is_asked_to_fork(socket));
  _exit(0);
}

}  // namespace bindsan
