// The flags that only `bindsan watch` has.
#pragma once

#include <CLI/CLI.hpp>

#include "harness/watch/watch.h"

namespace bindsan {

inline void add_watch_options(CLI::App& watch, WatchOptions& watching) {
  watch.add_flag("--leaks", watching.reports_leaks, "Make findings of handles alive at exit");
  watch.add_flag("--stress", watching.stresses,
                 "Collect and finalize inside a .NET program's native calls");
  watch.add_flag("--record", watching.records_calls,
                 "Save the calls behind findings as programs, and the run's as seeds for fuzz");
  watch
      .add_option("--quarantine", watching.quarantine,
                  "How many released handles to remember (default: 65536)")
      ->check(CLI::Range(1, 1 << 30))
      ->option_text("N");
  watch.add_option("COMMAND", watching.command, "After --, the program and its arguments")
      ->required();
}

}  // namespace bindsan
