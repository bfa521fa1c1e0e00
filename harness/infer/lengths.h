// Pairs pointers with the integers that say how long they are.
#pragma once

#include <string>
#include <vector>

#include "harness/api/declaration.h"
#include "harness/infer/inferred_rule.h"

namespace bindsan {

struct ArrayLength {
  std::string text;  // A parameter or a number. Empty if there is none.
  bool in_bytes = false;
  bool is_stated = false;  // By an annotation or an array type, and not guessed from names.

  Reading settings() const;
};

// Of an array that the host passes or provides.
ArrayLength length_of_param(const std::vector<CField>& fields, size_t index);

// Of an array that the function returns, or points an out-parameter to.
ArrayLength length_of_received(const std::vector<CField>& fields, size_t index);

// Whether a name suggests several values and not one.
bool is_plural(const std::string& name);

}  // namespace bindsan
