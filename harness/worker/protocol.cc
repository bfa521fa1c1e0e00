#include "harness/worker/protocol.h"

#include <sys/socket.h>

#include <cerrno>

#include "harness/support/packing.h"

namespace bindsan {

BINDSAN_PACKED(Frame, r.module, r.offset)
BINDSAN_PACKED(Stack, r.title, r.frames)
BINDSAN_PACKED(Fault, r.kind, r.function, r.summary, r.stacks, r.call, r.out_of_memory,
               r.breaks_contract, r.memory)
BINDSAN_PACKED(CallTrace, r.outcome, r.error, r.numbers, r.strings, r.handles, r.allocations)
BINDSAN_PACKED(CallRecord, r.function, r.outcome)
BINDSAN_PACKED(Request, r.searches, r.diagnoses, r.leak_rounds, r.seed, r.asks_for_files)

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

std::string encode(const Request& request) { return pack(request); }

std::string encode(const Reply& reply) {
  return pack(reply.fault.has_value(), reply.fault.value_or(Fault()), reply.trace, reply.calls,
              reply.files);
}

Request decode_request(std::string_view bytes) {
  Request request;
  unpack(bytes, request);
  return request;
}

Reply decode_reply(std::string_view bytes) {
  Reply reply;
  bool has_fault = false;
  try {
    unpack(bytes, has_fault, reply.fault.emplace(), reply.trace, reply.calls, reply.files);
  } catch (const nlohmann::json::exception&) {
    return {};
  }
  if (!has_fault) reply.fault.reset();
  return reply;
}

}  // namespace bindsan
