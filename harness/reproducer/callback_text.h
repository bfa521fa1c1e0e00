#pragma once

#include <string>
#include <vector>

#include "harness/reproducer/source.h"

namespace bindsan {

struct CallbackText {
  std::string name;
  std::string results;  // The vector that an allocator hands out.
  std::string expiry;   // The statement after which it must not be called, if that is the bug.
};

// Declares a lambda. A hook returns copies of `captured` if that is given, and a deleter runs the
// statements `on_delete`.
CallbackText write_callback(ReproducerSource& source, const Param& param,
                            const std::string& captured, const std::vector<std::string>& on_delete);

}  // namespace bindsan
