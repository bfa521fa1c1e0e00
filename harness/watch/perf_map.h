#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "harness/finding/fault.h"

namespace bindsan::watch {

// Reports shorten names by the rules of C++, under which some characters would cut this one short.
std::string plain_name(std::string name);

// The names that a JIT compiler gives its code, in lines of "START SIZE NAME".
class PerfMap {
 public:
  explicit PerfMap(std::string_view text);

  // A .NET method becomes "Type::Method", with its assembly as the module.
  std::optional<Frame> find(uintptr_t address) const;

 private:
  struct Code {
    uintptr_t end = 0;
    std::string name;
  };

  std::map<uintptr_t, Code> by_start_;
};

}  // namespace bindsan::watch
