// libFuzzer targets for the parsers that bindsan has written itself. ci/self-check runs them.
#pragma once

#include <cstdlib>
#include <string_view>

#include "harness/support/error.h"

namespace bindsan {

// Each target defines it. Any exception but InputError is a bug.
void parse_input(std::string_view text);

inline void require(bool condition) {
  if (!condition) std::abort();
}

}  // namespace bindsan
