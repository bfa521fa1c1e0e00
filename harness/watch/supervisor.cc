#include "harness/watch/supervisor.h"

#include <poll.h>
#include <spawn.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "harness/support/error.h"
#include "harness/support/process.h"

namespace bindsan::watch {
namespace {

// While it lives, signals that would end us arrive at a descriptor.
class CaughtSignals {
 public:
  CaughtSignals() {
    sigemptyset(&caught_);
    for (const int signal :
         {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH}) {
      sigaddset(&caught_, signal);
    }
    // If it is ignored, as a parent may have left it, a child's status is lost.
    std::signal(SIGCHLD, SIG_DFL);
    pthread_sigmask(SIG_BLOCK, &caught_, &old_mask_);
    file_ = Descriptor(check_system_call(signalfd(-1, &caught_, SFD_CLOEXEC), "signalfd"));
  }
  CaughtSignals(const CaughtSignals&) = delete;
  CaughtSignals& operator=(const CaughtSignals&) = delete;
  ~CaughtSignals() {
    // The one that has ended the command must not cut our report short.
    const timespec no_wait{};
    while (sigtimedwait(&caught_, nullptr, &no_wait) > 0) {
    }
    pthread_sigmask(SIG_SETMASK, &old_mask_, nullptr);
  }

  int descriptor() const { return file_.number(); }
  const sigset_t& old_mask() const { return old_mask_; }

  void pass_on(pid_t child) const {
    signalfd_siginfo signal{};
    check_system_call(read(descriptor(), &signal, sizeof signal), "read");
    // The terminal signals the whole process group, so the child has had that one.
    const bool is_from_process = signal.ssi_code <= SI_USER;
    if (is_from_process && signal.ssi_signo != SIGCHLD && std::cmp_not_equal(signal.ssi_pid, child))
      kill(child, static_cast<int>(signal.ssi_signo));
  }

 private:
  sigset_t caught_{};
  sigset_t old_mask_{};
  Descriptor file_;
};

// Unlike a Process, it stays in our process group, so that it can read the terminal.
pid_t start(std::vector<std::string>& command, std::vector<std::string> environment,
            const sigset_t& mask) {
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.front().c_str(), nullptr, &attributes,
                                 c_strings(command).data(), c_strings(environment).data());
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw InputError("{}: cannot be run: {}", command.front(), std::strerror(error));
  return child;
}

}  // namespace

int supervise(std::vector<std::string> command, const std::vector<std::string>& environment,
              const SessionFolder& folder, const std::function<void(const Notice&)>& on_notice) {
  constexpr int kMillisecondsBetweenLooks = 10;
  const CaughtSignals signals;
  const pid_t child = start(command, environment_with(environment), signals.old_mask());
  int status = 0;
  while (waitpid(child, &status, WNOHANG) != child) {
    pollfd source{.fd = signals.descriptor(), .events = POLLIN};
    check_system_call(TEMP_FAILURE_RETRY(poll(&source, 1, kMillisecondsBetweenLooks)), "poll");
    folder.collect(on_notice);
    if (source.revents != 0) signals.pass_on(child);
  }
  folder.collect(on_notice);
  return status;
}

}  // namespace bindsan::watch
