#pragma once

#include <set>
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
  bool is_harmless = false;  // Under every calling convention of x86-64 and ARM64.
};

struct Discrepancies {
  std::vector<Mismatch> mismatches;
  // Why a part was not compared. Each completes "Declarations that ...".
  std::set<std::string> gaps;
};

// Where the two disagree under LP64 or LLP64.
Discrepancies compare_signatures(const HostImport& import, const Declaration& declaration);

std::string format_signature(const HostImport& import);
std::string format_signature(const Declaration& declaration);

// "the result", or a parameter's name in quotes.
std::string place_name(const CField& field);

}  // namespace bindsan
