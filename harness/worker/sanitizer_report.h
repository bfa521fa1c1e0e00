// Reads what AddressSanitizer, UndefinedBehaviorSanitizer and ThreadSanitizer print.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "harness/exec/fault.h"

namespace bindsan {

struct SanitizerReport {
  // Has a kind, a summary and stacks. The kind is empty if the sanitizer only ran out of memory.
  Fault fault;
  uintptr_t address = 0;
};

// `log` may hold other output too. Nothing if it has no report.
std::optional<SanitizerReport> parse_sanitizer_report(std::string_view log);

}  // namespace bindsan
