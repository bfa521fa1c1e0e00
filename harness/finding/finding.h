// One bug, as every report presents it.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "harness/finding/fault.h"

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
  std::vector<Stack> stacks;    // Symbolised, without the frames of bindsan and the C library.
  std::string program;          // Its text.
  std::string handles;          // The life of each handle along it; see draw_handle_lives.
  std::string reproducer;       // C++.
  std::string test_case;        // C++ for GoogleTest.
  Device device = Device::Cpu;  // That the program needs.
  // In how many of so many fresh processes it showed.
  uint32_t reproductions = 1;
  uint32_t attempts = 1;
  // Through which the same bug has shown, and the ids that it would have had there.
  std::set<std::string> other_functions;
  std::set<std::string> other_ids;
  double seconds_to_find = 0;  // Only for the listener of a campaign.
  bool is_accepted = false;    // It is in the baseline.

  // What only triage needs.
  uint64_t site = 0;  // Equal for crashes at one place deep below several functions; else zero.
  // A reference cycle that the program itself has made, or a gap in the stand-in device.
  bool is_benign = false;
  bool is_early_deleter = false;
  bool out_of_memory = false;  // It takes a failed allocation.
  Memory memory = Memory::Other;
  bool is_in_result = false;  // It shows when the host reads what a call has returned.

  // By their ids.
  bool is_same_bug(const Finding& other) const;
  // Learns the functions and ids of another finding of the same bug.
  void join(const Finding& twin);
};

void add_or_join(std::vector<Finding>& findings, const Finding& finding);

// Into the order of reports, with the binding's first.
void sort_findings(std::vector<Finding>& findings);

}  // namespace bindsan
