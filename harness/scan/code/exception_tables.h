#pragma once

#include <unordered_map>

#include "harness/scan/code/image.h"
#include "harness/scan/code/outline.h"

namespace bindsan {

// What each function catches and cleans up, and where, by the function's address. Throws
// std::invalid_argument if the library's frames cannot be read.
std::unordered_map<uint64_t, Outline> outline_exception_tables(const Image& image);

// Where an exception from the calls in a range goes. All are offsets in the function.
struct CallSite {
  uint64_t start = 0;
  uint64_t length = 0;
  uint64_t landing_pad = 0;  // Zero if it leaves the function.
};

// In order, by the function's address. Throws the same.
std::unordered_map<uint64_t, std::vector<CallSite>> call_sites_of(const Image& image);

}  // namespace bindsan
