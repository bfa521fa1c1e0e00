#include "fuzz/parsers/target.h"

#include <cstdint>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    bindsan::parse_input({reinterpret_cast<const char*>(data), size});
  } catch (const bindsan::InputError&) {  // NOLINT(bugprone-empty-catch): a refusal is right.
  }
  return 0;
}
