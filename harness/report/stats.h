#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace bindsan {

struct Progress {
  double seconds = 0;
  uint64_t calls = 0;
  size_t functions_ok = 0;
  size_t findings = 0;
};

struct Stats {
  double seconds = 0;
  uint64_t programs = 0;
  uint64_t calls = 0;  // Releases included; error polling, queries and repeats for triage not.
  uint64_t calls_ok = 0;
  size_t functions_total = 0;    // Declared and exported, skipped ones too.
  size_t functions_skipped = 0;  // Not those that the host calls on its own account.
  size_t functions_called = 0;
  size_t functions_ok = 0;
  uint64_t crashes = 0;      // Processes lost, to known bugs too.
  uint64_t unconfirmed = 0;  // Suspected leaks and hangs that a fresh process did not bear out.
  size_t corpus = 0;
  std::set<std::string> succeeded;
  std::set<std::string> never_succeeded;                // Of the functions called.
  std::map<std::string, std::string> commonest_errors;  // Of those that never succeeded.
  std::set<std::string> changed;  // Those whose code differs from the base library's.
  std::string shortfall;          // Why next to nothing was tested, if so.
  std::vector<Progress> timeline;

  void add_function(const std::string& name, uint64_t function_calls, uint64_t successes) {
    calls += function_calls;
    calls_ok += successes;
    if (function_calls > 0) ++functions_called;
    if (successes > 0) ++functions_ok;
    if (function_calls > 0) (successes > 0 ? succeeded : never_succeeded).insert(name);
  }
};

}  // namespace bindsan
