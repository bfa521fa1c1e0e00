// Reads what the sanitizers print.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "harness/finding/fault.h"

namespace bindsan {

struct SanitizerReport {
  // Has a kind, a summary and stacks. The kind is empty if the sanitizer only ran out of memory.
  Fault fault;
  uintptr_t address = 0;
  uintptr_t block = 0;  // The start of the heap block that the address is inside, if it is.
};

// Nothing if `log` has no report. `last_words` are what the process wrote to its standard error.
std::optional<SanitizerReport> parse_sanitizer_report(std::string_view log,
                                                      std::string_view last_words = {});

// One sentence on the first bad access that compute-sanitizer reports. Empty if there is none.
std::string parse_compute_sanitizer_report(std::string_view log);

}  // namespace bindsan
