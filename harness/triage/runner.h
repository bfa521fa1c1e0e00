// All that triage needs of the world: something that runs programs on one library.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/exec/run.h"
#include "harness/program/program.h"

namespace bindsan {

struct Request {
  // Keeps a trace and the library's last words. Without it, a slow call is given up much sooner.
  bool diagnoses = false;
  bool is_patient = false;  // A call may take several times the limit.
  // The program first runs with no failing allocation, so that what happens once is over.
  bool warms_up = true;
  int leak_rounds = -1;  // As for find_leak; negative for no leak check.
  // For how long to wait for the library's own threads afterwards.
  uint32_t linger_milliseconds = 0;
  // For how long to run the program again and again, until it has a fault.
  uint32_t repeat_milliseconds = 0;
  std::optional<Fill> fill;  // Asks for Reply::results.
};

struct Reply {
  std::optional<Fault> fault;
  std::optional<Fault> refusal;
  std::vector<CallTrace> trace;
  std::vector<CallRecord> calls;
  std::vector<std::string> results;  // Of each call, as format_result gives them.
  Filled filled;
};

// Its stacks are symbolised.
struct Execution : Reply {
  bool is_fatal = false;  // The process died.
  // The process was stopped or ran out of memory in this function, through no fault of its own.
  int slow_function = kNone;
};

class Runner {
 public:
  virtual ~Runner() = default;

  // In the process that has run the last program, if that is still alive.
  virtual Execution run(const Program& program, const Request& request) = 0;
  // The next program gets a process that has run nothing yet.
  virtual void restart() = 0;
  // The texts of all programs of the process that has run the last one, one after the other.
  virtual std::string history() const = 0;
  // For the same library, loaded anew and so at other addresses.
  virtual std::unique_ptr<Runner> another() const = 0;
  // The content of each of Api::files.
  virtual std::vector<std::string> sample_files() = 0;
  virtual const std::string& library() const = 0;

  Execution run_fresh(const Program& program, const Request& request) {
    restart();
    return run(program, request);
  }
};

}  // namespace bindsan
