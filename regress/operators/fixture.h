// For tests that run `bindsan` on libraries of operators.
#pragma once

#include <cstdlib>

#include "regress/command_line.h"

namespace bindsan {

inline const fs::path kPrograms = BINDSAN_OPERATORS_FOLDER;

// The kind and the function of each fault of the variant `faulty`.
inline const Arguments kPlantedInOperators = {
    "stride-dependence sample::scale",  "undeclared-write sample::_sum_of_successors",
    "undeclared-alias sample::flatten", "uninitialised-read sample::append_zero",
    "arithmetic-fault sample::repeat",  "memory error sample::look_up"};

class Operators : public CommandLine {
 protected:
  static Arguments library(const char* variant) {
    return {"--lib", variant_library("operators", variant)};
  }

  // Empty if it is not set.
  static std::string setting(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
  }

  CommandResult replay(const Arguments& target, std::string_view program) const {
    return bindsan(Arguments{"replay", "--out", out, saved("program.bsan", program)} + target);
  }

  // Where a stray access lands is luck.
  Arguments faults() const {
    Arguments names = findings();
    for (std::string& name : names) {
      const size_t space = name.find(' ');
      if (is_memory_error(name.substr(0, space))) name.replace(0, space, "memory error");
    }
    return names;
  }

  fs::path attachment(const json& finding, const char* field) const {
    return latest_report(out).parent_path() / finding.at(field).get<std::string>();
  }
};

}  // namespace bindsan
