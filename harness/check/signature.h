#pragma once

#include <string>
#include <vector>

#include "harness/api/declaration.h"
#include "harness/check/host_import.h"

namespace bindsan {

struct Mismatch {
  std::string kind;
  std::string place;  // The header's name for the parameter, "return", or empty for all of them.
  std::string summary;
  bool is_on_every_platform = true;
};

// Where the two disagree under LP64 or LLP64. A type that is not known agrees with everything.
std::vector<Mismatch> compare_signatures(const HostImport& import, const Declaration& declaration);

}  // namespace bindsan
