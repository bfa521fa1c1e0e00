// The supervisor's side of the protocol: runs programs in another process, and turns whatever
// happens to that process into a Fault.
#pragma once

#include <chrono>
#include <optional>
#include <variant>

#include "harness/api/target.h"
#include "harness/support/shared_memory.h"
#include "harness/worker/protocol.h"

namespace bindsan {

// A target, in the form that workers load.
class PreparedTarget {
 public:
  // Throws InputError, also if no function can be called.
  explicit PreparedTarget(const Target& target);

  const Api& api() const { return api_; }
  const std::string& library() const { return library_; }
  const std::vector<std::string>& headers() const { return headers_; }
  const fs::path& worker() const { return worker_; }
  const std::string& bytes() const { return bytes_; }

 private:
  Api api_;
  std::string library_;
  std::vector<std::string> headers_;
  fs::path worker_;
  std::string bytes_;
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
  ~Worker();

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
  // What the library and the sanitizer have written.
  std::string log() const;
  // A fault, with only a kind and a summary, if a call takes too much time or memory.
  std::variant<Signal, Fault> wait_while_busy(bool is_quick);
  Execution stop_for(const Fault& excess);
  void await_death();
  void after_death();
  Execution take_last_reply();
  Execution examine_death(int status);

  const PreparedTarget& target_;
  TemporaryFolder scratch_;
  Shared<Mailbox> mailbox_;
  // Apart, so that a library can neither forge a report nor crowd one out.
  Descriptor log_ = make_memory_file();
  Descriptor words_ = make_memory_file();
  Descriptor socket_;
  std::optional<Process> zygote_;
  pid_t child_ = 0;  // Zero until it has started.
  bool is_fresh_ = true;
  bool has_loaded_ = false;
};

}  // namespace bindsan
