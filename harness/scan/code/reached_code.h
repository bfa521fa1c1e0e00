// Works out which instructions have run from the counters of -fsanitize=fuzzer-no-link.
//
// The compiler leaves out each counter that others imply. So an instruction is taken to have run if
// it lies on a path that starts at a counter which has counted, ends at another or at a return, and
// passes no counter which has not.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "harness/scan/code/exception_tables.h"

namespace bindsan {

// A conditional jump of the program's own, and not of a sanitizer's check.
struct Branch {
  uint64_t address = 0;
  std::array<bool, 2> is_taken{};  // Each way.
};

struct ReachedCode {
  std::vector<uint64_t> instructions;  // The addresses of those that have run, in order.
  std::vector<Branch> branches;        // All of them, in order.
};

// The section of counters, or null.
const Section* counters_of(const Image& image);

// Nothing if the function has no counters.
std::optional<ReachedCode> reached_code_of(const Image& image, const Symbol& function,
                                           const std::vector<CallSite>& sites,
                                           const std::vector<bool>& has_counted);

}  // namespace bindsan
