// The supervisor's side of the protocol: runs programs in another process, and turns whatever
// happens to that process into a Fault.
#pragma once

#include <chrono>
#include <optional>
#include <variant>

#include "harness/api/target.h"
#include "harness/support/shared_memory.h"
#include "harness/worker/protocol.h"
#include "harness/worker/symbolizer.h"

namespace bindsan {

// A target, in the form that workers load.
class PreparedTarget {
 public:
  // An older build may lack functions of the model. Throws InputError, also if none can be called.
  explicit PreparedTarget(const Target& target, Limits limits = {}, bool is_older_build = false);

  const Api& api() const { return api_; }
  const std::string& library() const { return library_; }
  const std::vector<std::string>& headers() const { return headers_; }

 private:
  friend class Worker;

  Api api_;
  std::string library_;
  std::vector<std::string> headers_;
  Limits limits_;
  fs::path worker_;
  std::string bytes_;
  mutable Symbolizer symbolizer_;
};

// Each call throws InputError if the target cannot be loaded.
class Worker final : public Runner {
 public:
  // Starts to load the target. `search_state` is a descriptor for the search handler, or -1.
  explicit Worker(const PreparedTarget& target, int search_state = -1);
  ~Worker() override;

  Execution run(const Program& program, const Request& request) override;
  void restart() override;
  std::string history() const override { return std::string(mailbox_->history.view()); }
  std::unique_ptr<Runner> another() const override;
  std::vector<std::string> sample_files() override {
    return exchange({.kind = Task::Kind::ListFiles}).results;
  }
  const std::string& library() const override { return target_.library(); }

  void wait_until_ready();
  Execution search(uint64_t seed) { return exchange({.kind = Task::Kind::Search, .seed = seed}); }
  // The first `passed` have shown nothing, and the execution has their calls. Then comes its fault.
  Execution screen(const Task& task, size_t& passed);
  // Gives the library's own threads time to finish what the programs have started.
  Execution linger(std::chrono::milliseconds longest);
  bool is_worn() const { return child_ != 0 && !is_fresh_ && mailbox_->is_worn(); }
  // The program that ran last; empty if the binding has damaged its text.
  Program last_program() const;

 private:
  void begin_history();
  Execution exchange(const Task& task);
  Execution await_reply(const Request& request);
  bool signal_arrives(std::chrono::milliseconds time) const;
  Signal next_signal();
  // What the library and the sanitizer have written.
  std::string log() const;
  // A fault, with only a kind and a summary, if a call takes too much time or memory.
  std::variant<Signal, Fault> wait_while_busy(const Request& request);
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
