#include "harness/worker/worker.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>

#include "harness/support/error.h"
#include "harness/support/layout.h"
#include "harness/support/text.h"
#include "harness/worker/sanitizer_report.h"

namespace bindsan {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

using Seconds = std::chrono::duration<double>;

// A call with small arguments that is past the limit hangs. One with large arguments is only slow.
// Runs that merely look for a fault give up much sooner, and leave the verdict to a diagnosis.
constexpr auto kQuickPatience = 500ms;
constexpr auto kQuickPatienceIfLarge = 60ms;
constexpr int kTimesMorePatient = 4;
constexpr auto kReportingTime = 10s;
constexpr auto kLoadingTime = 120s;
constexpr auto kPollTime = 20ms;
constexpr size_t kLastWords = 4096;

Fault fault_without_report(int status) {
  if (WIFEXITED(status)) {
    return {.kind = kinds::kExit,
            .summary = fmt::format("ends the process with status {}", WEXITSTATUS(status))};
  }
  // SIGKILL comes from outside, as when the machine runs out of memory.
  if (WTERMSIG(status) == SIGKILL) return {};
  return {.kind = kinds::kInvalidAccess,
          .summary = fmt::format("the process dies of signal {} ({})", WTERMSIG(status),
                                 strsignal(WTERMSIG(status)))};
}

// CUDA's libraries take much for themselves.
size_t most_mebibytes(const Limits& limits, Device device) {
  return is_gpu(device) ? 8 * limits.mebibytes : limits.mebibytes;
}

struct Scheduled {
  std::chrono::nanoseconds running;
  std::chrono::nanoseconds queued;  // Ready to run, while others had the cores.
};

Scheduled times_of(pid_t process) {
  uint64_t running = 0;
  uint64_t queued = 0;
  std::ifstream(fmt::format("/proc/{}/schedstat", process)) >> running >> queued;
  return {std::chrono::nanoseconds(running), std::chrono::nanoseconds(queued)};
}

// Without the files that it maps.
size_t mebibytes_used_by(pid_t process) {
  constexpr size_t kPagesInMebibyte = 256;
  size_t mapped = 0;
  size_t resident = 0;
  size_t of_files = 0;
  std::ifstream(fmt::format("/proc/{}/statm", process)) >> mapped >> resident >> of_files;
  return (resident - std::min(resident, of_files)) / kPagesInMebibyte;
}

void empty_file(const Descriptor& file) {
  check_system_call(ftruncate(file.number(), 0), "ftruncate");
  lseek(file.number(), 0, SEEK_SET);
}

}  // namespace

PreparedTarget::PreparedTarget(const Target& target, Limits limits, bool is_older_build)
    : api_(target.model()),
      library_(target.library),
      headers_(target.headers),
      limits_(limits),
      worker_(worker_executable(target.needs_thread_sanitizer ? "thread" : "address")),
      bytes_(pack_target(target)) {
  api_.may_lack_functions = is_older_build;
  if (!target.sanitizer_problem.empty())
    throw InputError("{}: {}", library_, target.sanitizer_problem);
  if (std::ranges::none_of(api_.functions, &Function::is_callable)) {
    throw InputError("{}: none of its functions can be called; 'bindsan scan' says why", library_);
  }
}

Worker::Worker(const PreparedTarget& target, int search_state) : target_(target) {
  auto [ours, theirs] = make_socket_pair(SOCK_SEQPACKET);
  socket_ = std::move(ours);
  const std::string scratch = scratch_.path();
  write_file(scratch_.path() / kTargetFile, target.bytes_);
  const Device device = target.api().device;
  const char* role = target.api().may_lack_functions ? "base" : "replay";
  const Command command{
      .arguments = {target.worker_, scratch, search_state < 0 ? role : "search"},
      // Stacks are symbolised here, and only once. Thread pools do not survive fork. CUDA maps
      // memory where AddressSanitizer would allow none.
      .environment = {fmt::format("ASAN_OPTIONS=symbolize=0:protect_shadow_gap={:d}",
                                  !is_gpu(device)),
                      "TSAN_OPTIONS=symbolize=0", "UBSAN_OPTIONS=symbolize=0", "OMP_NUM_THREADS=1",
                      "MKL_NUM_THREADS=1", "TMPDIR=" + scratch, "HOME=" + scratch},
      .descriptors = {-1, -1, words_.number(), theirs.number(), mailbox_.descriptor(),
                      log_.number(), search_state}};
  zygote_.emplace(command);
}

Worker::~Worker() {
  if (!has_loaded_) return;
  // The janitor then ends even those processes of the binding that have left its group.
  socket_ = Descriptor();
  zygote_->wait();
}

bool Worker::signal_arrives(std::chrono::milliseconds time) const {
  pollfd socket{.fd = socket_.number(), .events = POLLIN};
  const Clock::time_point deadline = Clock::now() + time;
  // In steps, since Ctrl-C interrupts poll.
  while (poll(&socket, 1, kPollTime.count()) <= 0) {
    if (Clock::now() >= deadline) return false;
  }
  return true;
}

std::string Worker::log() const {
  return read_end(words_.number(), kLastWords) + "\n" + read_descriptor(log_.number());
}

Signal Worker::next_signal() {
  const std::optional<Signal> signal = receive_signal(socket_.number());
  if (!signal) throw std::runtime_error("a worker has died: " + log());
  return *signal;
}

void Worker::wait_until_ready() {
  if (child_ != 0) return;
  if (!signal_arrives(kLoadingTime)) throw InputError("{}: loading it hangs", target_.library());
  const std::optional<Signal> signal = receive_signal(socket_.number());
  if (signal && signal->kind == Signal::Kind::Refused)
    throw InputError("{}", mailbox_->message.view());
  if (!signal || signal->kind != Signal::Kind::Started) {
    const std::string text = log();
    const std::optional<SanitizerReport> report = parse_sanitizer_report(text, text);
    const std::string_view cause = report ? report->fault.summary : first_line(text);
    throw InputError("{}: the process ends while it loads: {}", target_.library(),
                     cause.empty() ? "a constructor exits" : cause);
  }
  child_ = signal->value;
  is_fresh_ = has_loaded_ = true;
}

void Worker::after_death() {
  empty_file(log_);
  empty_file(words_);
  mailbox_->crash.set("");
  mailbox_->has_last_reply = false;
  child_ = 0;
  send_signal(socket_.number(), {.kind = Signal::Kind::Fork});
}

void Worker::await_death() {
  while (next_signal().kind != Signal::Kind::Died) {
  }
}

void Worker::restart() {
  if (child_ == 0 || is_fresh_) return;
  kill(child_, SIGKILL);
  await_death();
  after_death();
}

std::variant<Signal, Fault> Worker::wait_while_busy(const Request& request) {
  const Device device = target_.api().device;
  const Limits& limits = target_.limits_;
  const Seconds limit(limits.call_seconds * slowness_of(device) *
                      (request.is_patient ? kTimesMorePatient : 1));
  // Whoever has raised the limit knows that calls are slow.
  const bool is_quick = !request.diagnoses && limits.call_seconds <= Limits().call_seconds;
  uint64_t calls = mailbox_->position.calls_started;
  // Counted in polls and not by the clock, so that a suspended machine does not look like a hang.
  Seconds stalled{0};
  std::optional<Scheduled> times;
  while (!signal_arrives(0ms)) {
    if (mebibytes_used_by(child_) > most_mebibytes(limits, device)) {
      return Fault{.kind = kinds::kMemoryExhaustion,
                   .summary = fmt::format("takes over {} MiB", most_mebibytes(limits, device))};
    }
    const uint64_t earlier = std::exchange(calls, mailbox_->position.calls_started);
    const Scheduled now = times_of(child_);
    const Scheduled before = std::exchange(times, now).value_or(now);
    // On a busy machine a poll is itself late, and the queue may take up all of its time.
    stalled = calls == earlier
                  ? stalled + std::max<Seconds>(kPollTime - (now.queued - before.queued),
                                                now.running - before.running)
                  : 0s;
    // A sanitizer that has begun its report is left to finish.
    const bool is_in_call =
        mailbox_->position.function != kNone && lseek(log_.number(), 0, SEEK_CUR) == 0;
    const Seconds patience =
        slowness_of(device) *
            (mailbox_->has_large_number ? kQuickPatienceIfLarge : kQuickPatience) +
        std::chrono::milliseconds(mailbox_->loading_milliseconds);
    if (stalled >=
        (!is_in_call ? limit + kReportingTime : std::min(limit, is_quick ? patience : limit))) {
      return Fault{.kind = kinds::kHang,
                   .summary = fmt::format("does not return within {} s", limit.count())};
    }
  }
  return next_signal();
}

Execution Worker::take_last_reply() {
  Reply reply = decode_reply(mailbox_->message.view());
  const std::string access = parse_compute_sanitizer_report(log());
  if (reply.fault && reply.fault->kind == kinds::kDeviceFault && !access.empty())
    reply.fault->summary = access;
  after_death();
  return {std::move(reply)};
}

Execution Worker::examine_death(int status) {
  const std::optional<SanitizerReport> report =
      parse_sanitizer_report(read_descriptor(log_.number()), read_end(words_.number(), kLastWords));
  Fault fault = report ? report->fault : fault_without_report(status);
  const Position& position = mailbox_->position;
  // The release is one side of every race, and any function at all may be the other.
  fault.function = fault.kind == kinds::kDataRace ? position.finalized : position.function;
  fault.call = position.call;
  fault.is_in_background = fault.function == kNone;
  if (fault.is_in_background) fault.function = position.latest;
  if (std::optional<Fault> explained = decode_reply(mailbox_->crash.view()).fault) {
    if (explained->kind.empty()) {
      explained->kind = fault.kind;
      explained->summary = fault.summary;
    }
    if (explained->stacks.empty()) explained->stacks = std::move(fault.stacks);
    explained->is_write = fault.is_write;
    fault = std::move(*explained);
  }
  // Which call made a thread matters only if the fault is that thread's.
  if (!fault.is_in_background)
    std::erase_if(fault.stacks, [](const Stack& stack) { return stack.title == "started"; });
  fault.report = trim(log());
  after_death();

  Execution execution{.is_fatal = true};
  if (fault.function < 0 || fault.function >= std::ssize(target_.api().functions)) return execution;
  if (fault.kind.empty()) {
    execution.slow_function = fault.function;
  } else {
    execution.fault = std::move(fault);
  }
  return execution;
}

Execution Worker::stop_for(const Fault& excess) {
  const int function = mailbox_->position.function != kNone ? mailbox_->position.function
                                                            : mailbox_->position.latest;
  const int call = mailbox_->position.call;
  // SIGABRT makes the sanitizer print where the call is.
  const bool is_bug = !mailbox_->has_large_number;
  if (is_bug) kill(child_, SIGABRT);
  if (!is_bug || !signal_arrives(kReportingTime)) kill(child_, SIGKILL);
  await_death();
  const std::optional<Fault> stopped = examine_death(SIGKILL).fault;
  // It has had a fault of its own at the last moment.
  if (stopped && stopped->kind != kinds::kAbort) return {{.fault = stopped}, true};
  if (!is_bug) return {.is_fatal = true, .slow_function = function};
  return {{.fault = Fault{.kind = excess.kind,
                          .function = function,
                          .summary = excess.summary + ", although its arguments are small",
                          .stacks = stopped ? stopped->stacks : std::vector<Stack>(),
                          .call = call,
                          .out_of_memory = stopped && stopped->out_of_memory}},
          true};
}

Execution Worker::await_reply(const Request& request) {
  const std::variant<Signal, Fault> outcome = wait_while_busy(request);
  const auto* signal = std::get_if<Signal>(&outcome);
  if (signal == nullptr) return stop_for(std::get<Fault>(outcome));
  if (signal->kind != Signal::Kind::Died) return {decode_reply(mailbox_->message.view())};
  return mailbox_->has_last_reply ? take_last_reply() : examine_death(signal->value);
}

// That of a dead process is kept until now, for whoever looks into its death.
void Worker::begin_history() {
  wait_until_ready();
  if (!std::exchange(is_fresh_, false)) return;
  mailbox_->history.set("");
  mailbox_->programs_in_process = 0;
  mailbox_->has_outlived_refusal = false;
}

Execution Worker::exchange(const Task& task) {
  begin_history();
  mailbox_->position.function = kNone;
  mailbox_->message.set(encode(task));
  send_signal(socket_.number(), {});
  Execution execution = await_reply(task.request);
  for (std::optional<Fault>* fault : {&execution.fault, &execution.refusal}) {
    if (!*fault) continue;
    (*fault)->follows_refusal = mailbox_->has_outlived_refusal;
    for (Stack& stack : (*fault)->stacks) target_.symbolizer_.symbolize(stack);
  }
  target_.symbolizer_.symbolize(execution.filled.traced_stack);
  return execution;
}

Execution Worker::run(const Program& program, const Request& request) {
  begin_history();
  mailbox_->set_program(target_.api(), program);
  return exchange({.request = request});
}

Execution Worker::screen(const Task& task, size_t& passed) {
  mailbox_->screened = 0;
  mailbox_->screened_calls.set("");
  Execution execution = exchange(task);
  passed = std::min(mailbox_->screened.load(), task.programs.size());
  const std::string_view calls = mailbox_->screened_calls.view();
  execution.calls.resize(calls.size() / sizeof(CallRecord));
  calls.copy(reinterpret_cast<char*>(execution.calls.data()),
             execution.calls.size() * sizeof(CallRecord));
  return execution;
}

std::unique_ptr<Runner> Worker::another() const {
  auto worker = std::make_unique<Worker>(target_);
  worker->wait_until_ready();
  return worker;
}

Execution Worker::linger(std::chrono::milliseconds longest) {
  if (child_ == 0 || is_fresh_) return {};
  return exchange({.kind = Task::Kind::Linger,
                   .request = {.linger_milliseconds = static_cast<uint32_t>(longest.count())}});
}

Program Worker::last_program() const {
  try {
    return parse_program(target_.api(), mailbox_->program.view());
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace bindsan
