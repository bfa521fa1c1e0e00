// One bug, as every report presents it.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "harness/exec/fault.h"

namespace bindsan {

enum class Blame : uint8_t { Binding, Runtime, Host };

constexpr const char* name_of(Blame blame) {
  if (blame == Blame::Host) return "host";
  return blame == Blame::Binding ? "binding" : "runtime";
}

struct Finding {
  std::string id;  // The same across runs and rebuilds.
  std::string kind;
  std::string function;
  Blame blame = Blame::Binding;
  std::string summary;
  // The binding's line that is nearest to the fault, or else the function's declaration.
  std::string file;
  uint32_t line = 0;
  std::vector<Stack> stacks;  // Symbolised, without the frames of bindsan and the C library.
  std::string program;        // Its text.
  // Equal for crashes at one place deep below several functions; else zero. Good for one build
  // only.
  uint64_t site = 0;
  bool is_benign = false;  // A reference cycle that the program itself has made.
  bool is_early_deleter = false;
  bool out_of_memory = false;             // It takes a failed allocation.
  std::set<std::string> other_functions;  // Through which the same bug has shown.
};

}  // namespace bindsan
