// The supervisor's side of the protocol: runs programs in another process, and turns whatever
// happens to that process into a Fault.
#pragma once

#include <chrono>
#include <optional>

#include "harness/api/target.h"
#include "harness/support/shared_memory.h"
#include "harness/worker/protocol.h"

namespace bindsan {

// A target, saved where workers can load it.
class PreparedTarget {
 public:
  // Throws InputError, also if no function can be called.
  explicit PreparedTarget(const Target& target);

  const Api& api() const { return api_; }
  const std::string& library() const { return library_; }
  const std::vector<std::string>& headers() const { return headers_; }
  const fs::path& worker() const { return worker_; }
  fs::path file() const { return folder_.path() / "target"; }

 private:
  Api api_;
  std::string library_;
  std::vector<std::string> headers_;
  fs::path worker_;
  TemporaryFolder folder_;
};

struct Execution : Reply {
  bool is_fatal = false;  // The process died.
  // The process was stopped or ran out of memory in this function, through no fault of its own.
  int slow_function = kNone;
};

class Worker {
 public:
  // Starts to load the target. The thread that calls this must outlive the worker.
  // `search_state` is a descriptor for the search handler, or -1.
  explicit Worker(const PreparedTarget& target, int search_state = -1);

  // Each throws InputError if the target cannot be loaded.
  void wait_until_ready();
  Execution run(const Program& program, const Request& request);
  Execution search(uint64_t seed);
  std::vector<std::string> sample_files() { return exchange({.asks_for_files = true}).files; }

  // The next request gets a process that has run nothing yet.
  void restart();
  // The program that ran last; nothing if the binding has damaged its text.
  std::optional<Program> last_program() const;

 private:
  Execution exchange(const Request& request);
  bool signal_arrives(std::chrono::milliseconds time) const;
  Signal next_signal();
  std::optional<Signal> wait_while_busy(bool is_quick);
  void after_death();
  Execution examine_death(int status);

  const PreparedTarget& target_;
  TemporaryFolder scratch_;
  Shared<Mailbox> mailbox_;
  Descriptor log_ = make_memory_file();
  Descriptor socket_;
  std::optional<Process> zygote_;
  pid_t child_ = 0;  // Zero until it has started.
  bool is_fresh_ = true;
};

}  // namespace bindsan
