#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <string>
#include <utility>
#include <vector>

namespace bindsan {

// An owned file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int number() const { return number_; }

 private:
  int number_ = -1;
};

// The same file under a number of at least `lowest`.
Descriptor copy_above(int descriptor, int lowest);

// Two connected sockets of `type`, such as SOCK_STREAM.
std::pair<Descriptor, Descriptor> make_socket_pair(int type);

// A file that lives in memory and has no name.
Descriptor make_memory_file(size_t size = 0);

// The first `limit` bytes of a file.
std::string read_descriptor(int descriptor, size_t limit = size_t{1} << 28);

// The last `limit` bytes of a file.
std::string read_end(int descriptor, size_t limit);

// For exec: pointers into `strings`, then null.
std::vector<char*> c_strings(std::vector<std::string>& strings);

// This process's environment, with these NAME=VALUE settings over it.
std::vector<std::string> environment_with(const std::vector<std::string>& overrides);

struct Command {
  std::vector<std::string> arguments;
  // NAME=VALUE, over those of this process.
  std::vector<std::string> environment;
  // The child's descriptors 0, 1, 2 and so on. -1 stands for /dev/null.
  std::vector<int> descriptors;
};

// A child in a process group of its own, so that Ctrl-C reaches only its parent. The whole group
// is killed on destruction.
class Process {
 public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t id() const { return id_; }
  // Waits for the end and returns the status as waitpid gives it.
  int wait();

 private:
  pid_t id_ = -1;
};

struct CommandResult {
  int exit_code = 0;  // 128 + the signal, if one ended it.
  std::string output;
  std::string errors;
};

CommandResult run_command(std::vector<std::string> arguments);

}  // namespace bindsan
