#include "harness/worker/server.h"

#include <execinfo.h>
#include <fcntl.h>
#include <sanitizer/common_interface_defs.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "harness/api/target.h"
#include "harness/exec/host.h"
#include "harness/exec/leak_probe.h"
#include "harness/exec/results.h"
#include "harness/exec/sanitizer.h"
#include "harness/support/error.h"
#include "harness/support/shared_memory.h"
#include "harness/worker/confinement.h"
#include "harness/worker/crash_explanation.h"
#include "harness/worker/zygote.h"

namespace bindsan {
namespace {

// Out of the way of a binding that is asked to use a descriptor with a small number.
Descriptor own(int descriptor) { return moved_above(Descriptor(descriptor), kFirstOwnDescriptor); }

// First uses fill caches, and those allocations would shift the one that is meant to fail.
void warm_up_for(Program program, Executor& executor) {
  static bool is_warm = false;
  if (std::exchange(is_warm, true) || !fails_an_allocation(program)) return;
  for (Call& call : program.calls) call.failing_allocation = 0;
  executor.run(program);
}

// Each of these loads or reads something the first time, which every child would do again.
void prepare_for_children() {
  void* frame = nullptr;
  backtrace(&frame, 1);
  is_on_this_stack(0);
  std::array<char, 1> module{};
  __sanitizer_get_module_and_offset_for_pc(frame, module.data(), module.size(), &frame);
}

class Server {
 public:
  explicit Server(fs::path scratch) : scratch_(std::move(scratch)) {}

  void load(const SearchMaker& make_search) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    limit_disk_use();
    send_reports_to_log();
    refuse_on_error([&] {
      const Target target = load_target(scratch_ / kTargetFile);
      fs::current_path(scratch_);
      api_ = target.model();
      executor_.emplace(api_, target.library, scratch_, mailbox_->position);
    });
    search_ = make_search(api_, *executor_, *mailbox_);
    explain_crashes(*executor_, [&](const Fault& fault) {
      mailbox_->crash.set(encode(Reply{.fault = fault}));
    });
    prepare_for_children();
  }

  [[noreturn]] void serve() {
    // Under compute-sanitizer, this process is a child already.
    if (api_.device == Device::CudaSanitizer) serve_in_child();
    fork_children(socket_.number(), scratch_, [&] { serve_in_child(); });
  }

 private:
  template <typename Task>
  void refuse_on_error(Task task) {
    try {
      task();
    } catch (const InputError& error) {
      mailbox_->message.set(error.what());
      send_signal(socket_.number(), {.kind = Signal::Kind::Refused});
      _exit(1);
    }
  }

  // The sanitizer forgets this in a new process.
  void send_reports_to_log() const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __sanitizer_set_report_fd(reinterpret_cast<void*>(static_cast<intptr_t>(log_.number())));
  }

  Reply run_program(const Request& request) {
    Executor& executor = *executor_;
    if (request.asks_for_files) {
      Reply reply;
      for (size_t i = 0; i < api_.files.codes.size(); ++i)
        reply.files.push_back(executor.host().files.content(i));
      return reply;
    }
    const Program program = parse_program(api_, mailbox_->program.view());
    warm_up_for(program, executor);
    const Run& run = executor.run(program, {.diagnoses = request.diagnoses});
    Reply reply{.fault = run.fault, .trace = run.trace, .calls = run.calls};
    if (run.may_leak && request.leak_rounds >= 0) {
      reply.fault = find_leak(executor, program, request.leak_rounds);
    }
    return reply;
  }

  [[noreturn]] void serve_in_child() {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    send_reports_to_log();
    confine_to(scratch_, api_.device);
    refuse_on_error([&] { executor_->host().gpu.start(); });
    ProcessGuard::adopt();
    send_signal(socket_.number(), {.kind = Signal::Kind::Started, .value = getpid()});
    while (receive_signal(socket_.number())) {
      const Request request = decode_request(mailbox_->message.view());
      // A library's last words, such as a failed assertion, help to explain a crash.
      dup2((request.diagnoses ? words_ : nowhere_).number(), STDERR_FILENO);
      sanitizer::record_heap_stacks(!request.searches);
      mailbox_->message.set(
          encode(request.searches ? Reply{.fault = search_(request.seed)} : run_program(request)));
      if (executor_->is_spent()) {
        mailbox_->has_last_reply = true;
        break;
      }
      send_signal(socket_.number(), {.kind = Signal::Kind::Replied});
    }
    _exit(0);
  }

  fs::path scratch_;
  Descriptor socket_ = own(kSocketDescriptor);
  Descriptor log_ = own(kLogDescriptor);
  Descriptor words_ = own(dup(STDERR_FILENO));
  Descriptor nowhere_ = own(open("/dev/null", O_WRONLY));
  Shared<Mailbox> mailbox_{own(kMailboxDescriptor)};
  Api api_;
  std::optional<Executor> executor_;
  SearchHandler search_;
};

}  // namespace

void serve(const fs::path& scratch, const SearchMaker& make_search) {
  Server server(scratch);
  server.load(make_search);
  server.serve();
}

}  // namespace bindsan
