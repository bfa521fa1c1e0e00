// How many elements a pointer argument must have, by how far a body reaches through it.
#pragma once

#include <set>
#include <string>

#include "harness/infer/source/revision.h"

namespace bindsan {

struct Extent {
  std::string text;  // An expression of a profile. Empty if it is not known.
  bool in_bytes = false;
  std::set<std::string> numbers;  // The parameters in it, other than arrays.
  bool is_multiple = false;       // Of one parameter.
};

// Of all that is read and written.
Extent extent_reached(const Slot& slot, const ArgumentFacts& facts);

// Of a buffer that is given a shape. It counts elements of the tensor's dtype.
Extent extent_wrapped(const Slot& slot, const Wrapping& wrapping);

}  // namespace bindsan
