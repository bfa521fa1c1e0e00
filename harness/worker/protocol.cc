#include "harness/worker/protocol.h"

#include <sys/socket.h>

#include <cerrno>

#include "harness/program/file_value.h"
#include "harness/support/packing.h"

namespace bindsan {

BINDSAN_PACKED(Frame, r.module, r.offset)
BINDSAN_PACKED(Stack, r.title, r.frames)
BINDSAN_PACKED(Fault, r.kind, r.function, r.summary, r.stacks, r.call, r.out_of_memory,
               r.breaks_contract, r.memory, r.detail, r.handlers, r.freed_handle_maker,
               r.is_in_background, r.leaked_bytes)
BINDSAN_PACKED(CallTrace, r.outcome, r.error, r.numbers, r.strings, r.handles, r.allocations,
               r.data)
BINDSAN_PACKED(CallRecord, r.function, r.outcome, r.allocations)
BINDSAN_PACKED(Fill, r.altered_allocations, r.alters_stack, r.traced_allocation)
BINDSAN_PACKED(Filled, r.allocations, r.traced_call, r.traced_stack)
BINDSAN_PACKED(Request, r.diagnoses, r.warms_up, r.leak_rounds, r.linger_milliseconds,
               r.repeat_milliseconds, r.fill)
BINDSAN_PACKED(Task, r.kind, r.request, r.seed, r.programs)
BINDSAN_PACKED(Reply, r.fault, r.refusal, r.trace, r.calls, r.results, r.filled)

void Mailbox::set_program(const Api& api, const Program& next) {
  constexpr size_t kLeastLoadingMilliseconds = 100;
  constexpr size_t kBytesInMillisecond = 2048;
  const std::string text = format_program(api, next);
  program.set(text);
  history.append(text);
  ++programs_in_process;
  has_large_number = bindsan::has_large_number(api, next);
  const std::optional<size_t> size = has_large_number ? size_of_files(api, next) : std::nullopt;
  loading_milliseconds = size ? kLeastLoadingMilliseconds + (*size / kBytesInMillisecond) : 0;
}

void send_signal(int socket, Signal signal) {
  // If the other side is gone, the next receive says so.
  send(socket, &signal, sizeof signal, MSG_NOSIGNAL);
}

std::optional<Signal> receive_signal(int socket) {
  Signal signal;
  ssize_t size = 0;
  do {
    size = recv(socket, &signal, sizeof signal, 0);
  } while (size < 0 && errno == EINTR);
  return size == sizeof signal ? std::optional(signal) : std::nullopt;
}

std::string encode(const Task& task) { return pack(task); }

std::string encode(const Reply& reply) { return pack(reply); }

Task decode_task(std::string_view bytes) {
  Task task;
  unpack(bytes, task);
  return task;
}

Reply decode_reply(std::string_view bytes) {
  Reply reply;
  try {
    unpack(bytes, reply);
  } catch (const nlohmann::json::exception&) {
    return {};
  }
  return reply;
}

}  // namespace bindsan
