// Runs programs against a binding, as a correct garbage-collected host would.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "harness/api/model.h"
#include "harness/exec/run.h"
#include "harness/program/program.h"
#include "harness/support/files.h"

namespace bindsan {

struct Host;

struct RunOptions {
  // Keeps a trace, and the stack of each throw.
  bool diagnoses = false;
  // Closes returned arguments to uninstrumented code too, at two system calls each, and looks for
  // errors on a second thread.
  bool is_thorough = true;
  // The process is used further after a refusal, although the library may have been left midway.
  bool outlives_refusal = false;
  // A .NET host collects at the end, without which no leak shows.
  bool collects = true;
  // For comparing results. It keeps a trace too, with the data of each tensor that is read.
  std::optional<Fill> fill;
};

// There is one in a process, which is linked with AddressSanitizer. A memory error ends that
// process; a breach of contract is returned in the Run.
class Executor {
 public:
  // Loads the library. Files that programs name are kept in `scratch`. Throws InputError.
  Executor(const Api& api, const std::string& library, const fs::path& scratch, Position& position);
  ~Executor();

  // The program is valid. The result lasts until the next run.
  const Run& run(const Program& program, RunOptions options = {});

  // Whether the process should be replaced: it has lost its GPU or its descriptors, it has forked,
  // or it has leaked much.
  bool is_spent() const;

  Host& host() { return *host_; }

 private:
  std::unique_ptr<Host> host_;
  size_t first_memory_ = 0;
  size_t latest_memory_ = 0;
  bool has_warmed_up_ = false;
};

}  // namespace bindsan
