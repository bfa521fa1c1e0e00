#pragma once

#include <unordered_map>

#include "harness/scan/code/image.h"
#include "harness/scan/code/outline.h"

namespace bindsan {

// What each function catches and cleans up, and where, by the function's address. Throws
// std::invalid_argument if the library's frames cannot be read.
std::unordered_map<uint64_t, Outline> outline_exception_tables(const Image& image);

}  // namespace bindsan
