#include "harness/worker/worker.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "harness/support/error.h"
#include "harness/support/layout.h"
#include "harness/support/text.h"
#include "harness/worker/sanitizer_report.h"

namespace bindsan {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A call with small arguments that takes this long hangs. One with large arguments is only slow.
// Runs that merely look for a fault give up much sooner, and leave the verdict to a diagnosis.
constexpr auto kHangTime = 3s;
constexpr auto kQuickPatience = 500ms;
constexpr auto kQuickPatienceIfLarge = 60ms;
constexpr auto kLoadingTime = 120s;
constexpr auto kPollTime = 20ms;

Fault fault_without_report(int status) {
  if (WIFEXITED(status)) {
    return {.kind = kinds::kExit,
            .summary = fmt::format("ends the process with status {}", WEXITSTATUS(status))};
  }
  // SIGKILL comes from outside, as when the machine runs out of memory.
  if (WTERMSIG(status) == SIGKILL) return {};
  return {.kind = kinds::kInvalidAccess,
          .summary = fmt::format("the process dies of SIG{}", sigabbrev_np(WTERMSIG(status)))};
}

}  // namespace

PreparedTarget::PreparedTarget(const Target& target)
    : api_(target.model()),
      library_(target.library),
      headers_(target.headers),
      worker_(worker_executable(target.needs_thread_sanitizer ? "thread" : "address")) {
  if (std::ranges::none_of(api_.functions, &Function::is_callable)) {
    throw InputError("{}: none of its functions can be called; 'bindsan scan' says why", library_);
  }
  save_target(target, file());
}

Worker::Worker(const PreparedTarget& target, int search_state) : target_(target) {
  auto [ours, theirs] = make_socket_pair(SOCK_SEQPACKET);
  socket_ = std::move(ours);
  const std::string scratch = scratch_.path();
  zygote_.emplace(
      Command{.arguments = {target.worker(), target.file(), scratch},
              // Stacks are symbolised here, and only once. Thread pools do not survive fork.
              .environment = {"ASAN_OPTIONS=symbolize=0", "TSAN_OPTIONS=symbolize=0",
                              "UBSAN_OPTIONS=symbolize=0", "OMP_NUM_THREADS=1", "MKL_NUM_THREADS=1",
                              "TMPDIR=" + scratch, "HOME=" + scratch},
              .descriptors = {-1, -1, log_.number(), theirs.number(), mailbox_.descriptor(),
                              log_.number(), search_state}});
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

Signal Worker::next_signal() {
  const std::optional<Signal> signal = receive_signal(socket_.number());
  if (!signal)
    throw std::runtime_error("a worker has died: " + read_descriptor(log_.number(), 4096));
  return *signal;
}

void Worker::wait_until_ready() {
  if (child_ != 0) return;
  if (!signal_arrives(kLoadingTime)) throw InputError("{}: loading it hangs", target_.library());
  const std::optional<Signal> signal = receive_signal(socket_.number());
  if (signal && signal->kind == Signal::Kind::Refused)
    throw InputError("{}", mailbox_->message.view());
  if (!signal || signal->kind != Signal::Kind::Started) {
    const std::string log = read_descriptor(log_.number());
    const std::optional<SanitizerReport> report = parse_sanitizer_report(log);
    throw InputError("{}: the process ends while it loads: {}", target_.library(),
                     report ? std::string_view(report->fault.summary) : first_line(log));
  }
  child_ = signal->value;
  is_fresh_ = true;
}

void Worker::after_death() {
  check_system_call(ftruncate(log_.number(), 0), "ftruncate");
  lseek(log_.number(), 0, SEEK_SET);
  mailbox_->crash.set("");
  child_ = 0;
  send_signal(socket_.number(), {});
}

void Worker::restart() {
  if (child_ == 0 || is_fresh_) return;
  kill(child_, SIGKILL);
  while (next_signal().kind != Signal::Kind::Died) {
  }
  after_death();
}

// Nothing if one call takes too long.
std::optional<Signal> Worker::wait_while_busy(bool is_quick) {
  uint64_t calls = mailbox_->position.calls_started;
  // Counted in polls and not by the clock, so that a suspended machine does not look like a hang.
  std::chrono::milliseconds stalled{0};
  while (!signal_arrives(0ms)) {
    const uint64_t earlier = std::exchange(calls, mailbox_->position.calls_started);
    stalled = calls == earlier ? stalled + kPollTime : 0ms;
    // A sanitizer that has begun its report is left to finish.
    const bool may_stop =
        is_quick && mailbox_->position.function != kNone && lseek(log_.number(), 0, SEEK_CUR) == 0;
    const auto patience = mailbox_->has_large_number ? kQuickPatienceIfLarge : kQuickPatience;
    if (stalled >= (may_stop ? patience : kHangTime)) return std::nullopt;
  }
  return next_signal();
}

Execution Worker::examine_death(int status) {
  const std::optional<SanitizerReport> report =
      parse_sanitizer_report(read_descriptor(log_.number()));
  Fault fault = report ? report->fault : fault_without_report(status);
  // The release is one side of every race, and any function at all may be the other.
  fault.function =
      fault.kind == kinds::kDataRace ? mailbox_->position.finalized : mailbox_->position.function;
  fault.call = mailbox_->position.call;
  if (std::optional<Fault> explained = decode_reply(mailbox_->crash.view()).fault) {
    if (explained->kind.empty()) {
      explained->kind = fault.kind;
      explained->summary = fault.summary;
    }
    if (explained->stacks.empty()) explained->stacks = std::move(fault.stacks);
    fault = std::move(*explained);
  }
  after_death();

  Execution execution{.is_fatal = true};
  // Outside a call, a crash is the late effect of damage that cannot be traced.
  if (fault.function < 0 || fault.function >= std::ssize(target_.api().functions)) return execution;
  if (fault.kind.empty()) {
    execution.slow_function = fault.function;
  } else {
    execution.fault = std::move(fault);
  }
  return execution;
}

Execution Worker::exchange(const Request& request) {
  wait_until_ready();
  is_fresh_ = false;
  mailbox_->position.function = kNone;
  mailbox_->message.set(encode(request));
  send_signal(socket_.number(), {});
  if (const auto signal = wait_while_busy(!request.diagnoses)) {
    if (signal->kind == Signal::Kind::Died) return examine_death(signal->value);
    return {decode_reply(mailbox_->message.view())};
  }

  // SIGABRT makes the sanitizer print where the call is stuck.
  const bool hangs = !mailbox_->has_large_number;
  if (hangs) kill(child_, SIGABRT);
  if (!hangs || !signal_arrives(kHangTime)) kill(child_, SIGKILL);
  while (next_signal().kind != Signal::Kind::Died) {
  }
  Execution execution = examine_death(SIGKILL);
  const int function = execution.fault ? execution.fault->function : execution.slow_function;
  if (!hangs || function == kNone) return {.is_fatal = true, .slow_function = function};
  Fault fault =
      execution.fault.value_or(Fault{.function = function, .call = mailbox_->position.call});
  fault.kind = kinds::kHang;
  fault.summary = fmt::format("does not return within {} s, although its arguments are small",
                              kHangTime.count());
  return {{.fault = fault}, true};
}

Execution Worker::run(const Program& program, const Request& request) {
  mailbox_->program.set(format_program(target_.api(), program));
  mailbox_->has_large_number = has_large_number(target_.api(), program);
  return exchange(request);
}

Execution Worker::search(uint64_t seed) { return exchange({.searches = true, .seed = seed}); }

std::optional<Program> Worker::last_program() const {
  try {
    return parse_program(target_.api(), mailbox_->program.view());
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace bindsan
