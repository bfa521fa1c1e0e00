// How a supervisor and a worker talk.
//
// A worker is a zygote that loads the binding once and then forks a child to serve requests,
// again and again. Requests and replies lie in a Mailbox; a Signal on a socket says that one is
// there, or that the child is dead. A crash can therefore never leave half a message.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/exec/run.h"
#include "harness/program/text.h"

namespace bindsan {

// In the worker's scratch folder, until it has been read.
constexpr const char* kTargetFile = "target";

// The worker's descriptors after the standard three.
enum WorkerDescriptor : uint8_t {
  kSocketDescriptor = 3,
  kMailboxDescriptor,
  kLogDescriptor,
  kSearchDescriptor
};

struct Signal {
  enum class Kind : uint8_t {
    Request,
    Started,  // `value` is the new child's process id.
    Replied,
    Died,     // `value` is the child's wait status.
    Refused,  // The target cannot be loaded. The message says why.
  };
  Kind kind = Kind::Request;
  int value = 0;
};

void send_signal(int socket, Signal signal);
// Nothing if the other side is gone.
std::optional<Signal> receive_signal(int socket);

template <size_t kCapacity>
struct SharedText {
  void set(std::string_view text) {
    size = 0;
    size = text.copy(characters.data(), kCapacity);
  }
  std::string_view view() const { return {characters.data(), std::min(size, kCapacity)}; }

  size_t size;
  std::array<char, kCapacity> characters;
};

struct Mailbox {
  Position position;
  // Whether a slow call of the running program is only to be expected.
  std::atomic<bool> has_large_number;
  // The child has put a reply in `message`, and ended because it is of no more use.
  std::atomic<bool> has_last_reply;
  SharedText<kLargestProgram> program;  // The one that is running, or is to run.
  SharedText<size_t{16} << 20> message;
  SharedText<size_t{1} << 16> crash;  // A Reply, written while the child dies.
};

struct Request {
  bool searches = false;  // Otherwise the program in the mailbox is run.
  bool diagnoses = false;
  int leak_rounds = -1;  // As for find_leak; negative for no leak check.
  uint64_t seed = 0;
  bool asks_for_files = false;
};

struct Reply {
  std::optional<Fault> fault;
  std::vector<CallTrace> trace;
  std::vector<CallRecord> calls;
  std::vector<std::string> files;  // The content of each of Api::files.
};

std::string encode(const Request& request);
std::string encode(const Reply& reply);
Request decode_request(std::string_view bytes);
// Empty if the bytes are damaged, as a wild write of the binding can leave them.
Reply decode_reply(std::string_view bytes);

}  // namespace bindsan
