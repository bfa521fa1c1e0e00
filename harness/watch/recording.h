// Turns the calls that a process made into programs.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "harness/program/program.h"
#include "harness/watch/protocol.h"

namespace bindsan::watch {

class Recording {
 public:
  Recording(const Api& api, const Plan& plan, const std::vector<RecordedCall>& calls);

  // The last call as a misuse, after those that made and touched its handles. Nothing if a program
  // cannot state it, as when its handle came through a callback.
  std::optional<Program> program_of_misuse() const;
  // Short stretches of the run that call different functions, each with the calls that it needs.
  std::vector<Program> seeds() const;

 private:
  Program with_makers(std::vector<size_t> wanted, size_t most_calls, bool ends_in_misuse) const;

  const Api& api_;
  List<Call> calls_;
  std::vector<size_t> makers_;  // By variable.
};

}  // namespace bindsan::watch
