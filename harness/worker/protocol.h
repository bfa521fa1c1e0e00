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

#include "harness/program/text.h"
#include "harness/triage/runner.h"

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
    Fork,     // For the zygote, which must not take a request to a dead child for this.
    Started,  // `value` is the id of the new child's thread that runs programs.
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
  void append(std::string_view text) {
    if (size + text.size() <= kCapacity) size += text.copy(&characters[size], text.size());
  }
  bool has_room_for(size_t bytes) const { return size + bytes <= kCapacity; }
  std::string_view view() const { return {characters.data(), std::min(size, kCapacity)}; }

  size_t size;
  std::array<char, kCapacity> characters;
};

struct Mailbox {
  void set_program(const Api& api, const Program& next);
  // Whether the process should be replaced, so that its history stays whole and quick to run again.
  bool is_worn() const {
    constexpr size_t kMostPrograms = 100'000;
    return programs_in_process >= kMostPrograms || !history.has_room_for(kLargestProgram);
  }

  Position position;
  // Whether a slow call of the running program is only to be expected.
  std::atomic<bool> has_large_number;
  std::atomic<uint32_t> loading_milliseconds;  // How much longer it may take because of its files.
  // The child has put a reply in `message`, and ended because it is of no more use.
  std::atomic<bool> has_last_reply;
  SharedText<kLargestProgram> program;  // The one that is running, or is to run.
  size_t programs_in_process;
  bool has_outlived_refusal;             // This process has.
  SharedText<size_t{32} << 20> history;  // As Runner::history gives it.
  // Of a Task::Kind::Screen: how many programs have shown nothing, and their CallRecords.
  std::atomic<size_t> screened;
  SharedText<size_t{16} << 20> screened_calls;
  SharedText<size_t{16} << 20> message;
  SharedText<size_t{1} << 16> crash;  // A Reply, written while the child dies.
};

struct Task {
  enum class Kind : uint8_t {
    Run,  // The program in the mailbox.
    Search,
    Linger,
    ListFiles,
    Screen,
  };
  Kind kind = Kind::Run;
  Request request;
  uint64_t seed = 0;
  // To screen: each program, and the same with its reads if its results can be compared.
  std::vector<std::pair<std::string, std::string>> programs;
};

std::string encode(const Task& task);
std::string encode(const Reply& reply);
Task decode_task(std::string_view bytes);
// Empty if the bytes are damaged, as a wild write of the binding can leave them.
Reply decode_reply(std::string_view bytes);

}  // namespace bindsan
