// A program with a fault that it has shown, and the ways of making it show again.
#pragma once

#include <functional>
#include <optional>

#include "harness/finding/observation.h"
#include "harness/triage/runner.h"

namespace bindsan {

struct Evidence {
  Program program;
  Fault fault;
  bool is_fatal = false;
};

// With every oracle on.
Request thorough_request();

// The cheapest that can show a fault like this one.
Request request_for(const Fault& fault);

using IsWanted = std::function<bool(const Fault&)>;

// Runs the program for a fault like `earlier`. The allocations of a call shift with caches and
// edits, so if it takes a failed one, the others are tried too.
std::optional<Evidence> show_again(Runner& runner, const Evidence& earlier, const Request& request,
                                   const IsWanted& is_wanted);

// diagnose(), with what the program adds to it.
Observation observe(const Api& api, const std::string& library, const Evidence& evidence);

// Without those that a crash has kept from running.
Program calls_made(const Evidence& evidence);

}  // namespace bindsan
