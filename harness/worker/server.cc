#include "harness/worker/server.h"

#include <execinfo.h>
#include <fcntl.h>
#include <sanitizer/common_interface_defs.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "harness/api/target.h"
#include "harness/exec/host.h"
#include "harness/exec/leak_probe.h"
#include "harness/support/error.h"
#include "harness/support/shared_memory.h"
#include "harness/worker/crash_explanation.h"

namespace bindsan {
namespace {

void die_with_parent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

void limit_disk_use() {
  constexpr rlim_t kLargestFile = rlim_t{64} << 20;
  const rlimit file_size{.rlim_cur = kLargestFile, .rlim_max = kLargestFile};
  const rlimit no_core{};
  setrlimit(RLIMIT_FSIZE, &file_size);
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(SIGXFSZ, SIG_IGN);  // The write fails instead, as on a full disk.
}

// First uses fill caches, and those allocations would shift the one that is meant to fail.
void warm_up_for(Program program, Executor& executor) {
  static bool is_warm = false;
  if (std::exchange(is_warm, true) || !fails_an_allocation(program)) return;
  for (Call& call : program.calls) call.failing_allocation = 0;
  executor.run(program);
}

Reply run_program(const Api& api, Executor& executor, const Mailbox& mailbox,
                  const Request& request) {
  if (request.asks_for_files) {
    Reply reply;
    for (size_t i = 0; i < api.files.codes.size(); ++i)
      reply.files.push_back(executor.host().files.content(i));
    return reply;
  }
  const Program program = parse_program(api, mailbox.program.view());
  warm_up_for(program, executor);
  const Run& run = executor.run(program, {.diagnoses = request.diagnoses});
  Reply reply{.fault = run.fault, .trace = run.trace, .calls = run.calls};
  if (run.may_leak && request.leak_rounds >= 0) {
    reply.fault = find_leak(executor, program, request.leak_rounds);
  }
  return reply;
}

[[noreturn]] void serve_in_child(const Api& api, Executor& executor, Mailbox& mailbox,
                                 const SearchHandler& search) {
  die_with_parent();
  __sanitizer_set_report_fd(
      reinterpret_cast<void*>(kLogDescriptor));  // NOLINT(performance-no-int-to-ptr)
  const int nowhere = open("/dev/null", O_WRONLY);
  send_signal(kSocketDescriptor, {.kind = Signal::Kind::Started, .value = getpid()});
  while (receive_signal(kSocketDescriptor)) {
    const Request request = decode_request(mailbox.message.view());
    // A library's last words, such as a failed assertion, help to explain a crash.
    dup2(request.diagnoses ? kLogDescriptor : nowhere, STDERR_FILENO);
    const Reply reply = request.searches
                            ? Reply{.fault = search(api, executor, mailbox, request.seed)}
                            : run_program(api, executor, mailbox, request);
    mailbox.message.set(encode(reply));
    send_signal(kSocketDescriptor, {.kind = Signal::Kind::Replied});
  }
  _exit(0);
}

}  // namespace

int serve(const fs::path& target_file, const fs::path& scratch, const SearchHandler& search) {
  die_with_parent();
  limit_disk_use();
  const Shared<Mailbox> mailbox{Descriptor(kMailboxDescriptor)};
  std::optional<Api> api;
  std::optional<Executor> executor;
  try {
    const Target target = load_target(target_file);
    fs::current_path(scratch);
    api = target.model();
    executor.emplace(*api, target.library, scratch, mailbox->position);
  } catch (const InputError& error) {
    mailbox->message.set(error.what());
    send_signal(kSocketDescriptor, {.kind = Signal::Kind::Refused});
    _exit(1);
  }
  explain_crashes(*executor,
                  [&](const Fault& fault) { mailbox->crash.set(encode(Reply{.fault = fault})); });
  void* frame = nullptr;
  backtrace(&frame, 1);  // Loads the unwinder once, and not in every child.

  for (;;) {
    const pid_t child = check_system_call(fork(), "fork");
    if (child == 0) serve_in_child(*api, *executor, *mailbox, search);
    int status = 0;
    waitpid(child, &status, 0);
    send_signal(kSocketDescriptor, {.kind = Signal::Kind::Died, .value = status});
    // The supervisor reads the log, and then asks for the next child.
    if (!receive_signal(kSocketDescriptor)) _exit(0);
  }
}

}  // namespace bindsan
