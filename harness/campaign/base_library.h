#pragma once

#include "harness/triage/base.h"
#include "harness/worker/worker.h"

namespace bindsan {

// What --base names: an older build of a target's library, called through today's headers.
struct BaseLibrary {
  // Throws InputError.
  BaseLibrary(const Target& today, const fs::path& library, Limits limits);

  // For the functions that are still declared, and that only this library exports.
  std::vector<Observation> lost_exports() const;

  PreparedTarget target;
  Changes changes;
};

// One thread's means of running programs on it.
struct BaseWorker {
  explicit BaseWorker(const BaseLibrary& library)
      : worker(library.target), base(library.target.api(), worker, library.changes) {}

  Worker worker;
  Base base;
};

}  // namespace bindsan
