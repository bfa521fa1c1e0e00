#include "harness/worker/server.h"

#include <execinfo.h>
#include <fcntl.h>
#include <sanitizer/common_interface_defs.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <chrono>
#include <csignal>

#include "harness/api/target.h"
#include "harness/exec/background.h"
#include "harness/exec/host.h"
#include "harness/exec/leak_probe.h"
#include "harness/exec/refusal.h"
#include "harness/exec/results.h"
#include "harness/exec/sanitizer.h"
#include "harness/support/error.h"
#include "harness/support/shared_memory.h"
#include "harness/support/thread_id.h"
#include "harness/worker/confinement.h"
#include "harness/worker/crash_explanation.h"
#include "harness/worker/dotnet_zygote.h"
#include "harness/worker/screening.h"

namespace bindsan {
namespace {

constexpr std::string_view kDirect = "direct";
constexpr size_t kSpareGpuProcesses = 3;
constexpr std::array kComputeSanitizer = {
    "compute-sanitizer",      "--target-processes=application-only",
    "--report-api-errors=no", "--show-backtrace=no",
    "--print-limit=1",        "--padding=256",
    "--launch-timeout=0"};

// Out of the way of a binding that is asked to use a descriptor with a small number.
Descriptor own(int descriptor) { return copy_above(descriptor, kFirstOwnDescriptor); }

// First uses fill caches, and those allocations would shift the one that is meant to fail.
void warm_up_for(Program program, Executor& executor) {
  if (!fails_an_allocation(program)) return;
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
  explicit Server(std::vector<std::string> arguments)
      : arguments_(std::move(arguments)), scratch_(arguments_.at(1)) {}

  [[noreturn]] void serve(const SearchMaker& make_search) {
    const bool is_direct = arguments_.back() == kDirect;
    if (!is_direct) leave_janitor(socket_.number(), scratch_);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    send_reports_to_log();
    Target target;
    refuse_on_error([&] { target = load_target(scratch_ / kTargetFile); });
    if (!is_direct && target.device == Device::CudaSanitizer) start_afresh_under(kComputeSanitizer);
    // Before the binding's constructors run, and any threads that they start.
    refuse_on_error([&] { confine_to({scratch_}, target.device); });
    if (is_direct) {
      load(std::move(target), make_search);
      start_gpu();
      serve_requests();
    }
    const size_t threads = thread_count();
    load(std::move(target), make_search);
    // They would be missing after a fork, and whatever waits for them would hang.
    std::optional<DotnetHost>& dotnet = executor_->host().dotnet;
    if (thread_count() > threads + (dotnet ? dotnet->own_threads() : 0)) start_afresh_under({});
    const auto prepare = [&] {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      send_reports_to_log();
      confine_to({scratch_}, api_.device);  // Again, so that it cannot signal the zygote.
      start_gpu();
    };
    // CUDA takes long to start, and each spare holds a context on the GPU.
    const ChildWork work{.prepare = prepare,
                         .serve = [&] { serve_requests(); },
                         .spares = is_gpu(api_.device) ? kSpareGpuProcesses : 0};
    if (dotnet) fork_dotnet_children(*dotnet, socket_.number(), scratch_, work);
    fork_children(socket_.number(), scratch_, work);
  }

 private:
  // NOLINTNEXTLINE(performance-unnecessary-value-param): each fork would copy its pages.
  void load(Target target, const SearchMaker& make_search) {
    limit_disk_use();
    refuse_on_error([&] {
      fs::current_path(scratch_);
      api_ = target.model();
      api_.may_lack_functions = arguments_.at(2) == "base";
      api_.traps_refusals = api_.front_end == FrontEnd::Headers && may_refuse(api_);
      api_.loading.assembly.compiles_ahead = arguments_.back() == "search";
      executor_.emplace(api_, target.library, scratch_, mailbox_->position);
    });
    search_ = make_search(api_, *executor_, *mailbox_);
    explain_crashes(*executor_, [&](const Fault& fault) {
      mailbox_->crash.set(encode(Reply{.fault = fault}));
    });
    prepare_for_children();
  }

  // Each child runs this program again, and so loads the target for itself.
  [[noreturn]] void start_afresh_under(std::span<const char* const> tool) {
    std::vector<std::string> command(tool.begin(), tool.end());
    command.insert(command.end(), arguments_.begin(), arguments_.end());
    command.emplace_back(kDirect);
    const std::vector<char*> words = c_strings(command);
    const auto start = [&] {
      if (!tool.empty()) dup2(words_.number(), STDOUT_FILENO);
      execvp(words.front(), words.data());
      std::perror(words.front());
      _exit(1);
    };
    fork_children(socket_.number(), scratch_, {.serve = start});
  }

  // A failure is told only in this process's turn.
  void start_gpu() {
    for (int given = kSocketDescriptor; given <= kSearchDescriptor; ++given) close(given);
    try {
      executor_->host().gpu.start();
    } catch (const InputError&) {
      gpu_failure_ = std::current_exception();
    }
  }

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
    using Clock = std::chrono::steady_clock;
    Executor& executor = *executor_;
    const Program program = parse_program(api_, mailbox_->program.view());
    if (request.warms_up) warm_up_for(program, executor);
    const RunOptions options{.diagnoses = request.diagnoses, .fill = request.fill};
    const auto deadline = Clock::now() + std::chrono::milliseconds(request.repeat_milliseconds);
    const Run& run = executor.run(program, options);
    while (!run.fault && !executor.is_spent() && Clock::now() < deadline)
      executor.run(program, options);

    Reply reply{
        .fault = run.fault, .refusal = run.refusal, .calls = run.calls, .filled = run.filled};
    if (request.fill) {
      std::ranges::transform(run.trace, std::back_inserter(reply.results), format_result);
      if (run.refusal && run.refusal->call != kNone) {
        reply.results.resize(run.refusal->call);
        reply.results.resize(program.calls.size(), "a refusal");
      }
    } else {
      reply.trace = run.trace;
    }
    if (run.may_leak && request.leak_rounds >= 0) {
      reply.fault = find_leak(executor, program, request.leak_rounds);
    }
    return reply;
  }

  Reply perform(const Task& task) {
    Reply reply;
    if (task.kind == Task::Kind::Search) reply = search_(task.seed);
    if (task.kind == Task::Kind::Run) reply = run_program(task.request);
    if (task.kind == Task::Kind::Screen) reply = screen(api_, *executor_, *mailbox_, task);
    for (size_t i = 0; task.kind == Task::Kind::ListFiles && i < api_.files.codes.size(); ++i)
      reply.results.push_back(executor_->host().files.content(i));
    wait_for_background_work(std::chrono::milliseconds(task.request.linger_milliseconds));
    return reply;
  }

  [[noreturn]] void serve_requests() {
    if (gpu_failure_) refuse_on_error([&] { std::rethrow_exception(gpu_failure_); });
    ProcessGuard::adopt();
    if (api_.traps_refusals) {
      dup2(words_.number(), STDOUT_FILENO);
      std::setvbuf(stdout, nullptr, _IONBF, 0);
    }
    send_signal(socket_.number(), {.kind = Signal::Kind::Started, .value = thread_id()});
    while (receive_signal(socket_.number())) {
      const Task task = decode_task(mailbox_->message.view());
      // A library's last words, such as a failed assertion, help to explain a crash.
      const bool keeps_words =
          task.request.diagnoses || api_.traps_refusals || executor_->host().dotnet;
      dup2((keeps_words ? words_ : nowhere_).number(), STDERR_FILENO);
      sanitizer::record_heap_stacks(task.kind != Task::Kind::Search &&
                                    task.kind != Task::Kind::Screen);
      mailbox_->message.set(encode(perform(task)));
      if (executor_->is_spent()) {
        mailbox_->has_last_reply = true;
        break;
      }
      send_signal(socket_.number(), {.kind = Signal::Kind::Replied});
    }
    _exit(0);
  }

  std::vector<std::string> arguments_;
  fs::path scratch_;
  Descriptor socket_ = own(kSocketDescriptor);
  Descriptor log_ = own(kLogDescriptor);
  Descriptor words_ = own(STDERR_FILENO);
  Descriptor nowhere_ = own(Descriptor(open("/dev/null", O_WRONLY)).number());
  Shared<Mailbox> mailbox_{own(kMailboxDescriptor)};
  Api api_;
  std::optional<Executor> executor_;
  SearchHandler search_;
  std::exception_ptr gpu_failure_;
};

}  // namespace

void serve(std::vector<std::string> arguments, const SearchMaker& make_search) {
  Server(std::move(arguments)).serve(make_search);
}

}  // namespace bindsan
