// One fault as it was met. Observations are stored, and each is judged alone; findings only group
// them for the reader.
#pragma once

#include <cstdint>
#include <functional>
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

constexpr const char* name_of(Severity severity) {
  if (severity == Severity::Low) return "low";
  return severity == Severity::High ? "high" : "medium";
}

// Only what is new fails a run.
enum class Status : uint8_t {
  New,
  Accepted,  // It is in the baseline.
  Question,  // It goes away under another reading of a rule that was guessed.
  Old,       // The base library has it too.
};

struct Observation {
  std::string id;
  std::string kind;
  std::string function;
  Blame blame = Blame::Binding;
  std::string summary;
  // The binding's line that is nearest to the fault, or else the function's declaration.
  std::string file;
  uint32_t line = 0;
  std::string source;           // The text of that line.
  std::vector<Stack> stacks;    // Symbolised, without the frames of bindsan and the C library.
  std::string program;          // Its text.
  std::string handles;          // The life of each handle along it; see draw_handle_lives.
  std::string reproducer;       // C++.
  std::string test_case;        // C++ for GoogleTest.
  std::string host_reproducer;  // In the language of the host, in place of those two.
  std::string host_test;
  std::string csharp_program;  // The same for an assembly.
  std::string csharp_test;
  std::string report;           // As in Fault.
  std::string history;          // The programs before it, if no single one brings it back.
  Device device = Device::Cpu;  // That the program needs.
  // In how many of so many fresh processes it showed. There is no attempt for a further case of a
  // cause that is known.
  uint32_t reproductions = 1;
  uint32_t attempts = 1;
  uint64_t times_seen = 1;
  double seconds_to_find = 0;  // Only for the listener of a campaign.
  Status status = Status::New;

  // With the kind and the function, these tell it from all other faults of one build.
  std::string detail;          // As in Fault.
  std::string place;           // The binding's lines that lead to it.
  std::string inner;           // The function outside the binding that it happens in.
  bool out_of_memory = false;  // It takes a failed allocation.

  // These hold from one build to the next. Version 0.2.0, `check` and `watch` have none of them.
  bool is_located = false;
  std::string route;        // The names of the functions at `place`.
  uint32_t leak_sites = 0;  // At how many places a leak's blocks are allocated.
  uint64_t leaked_bytes = 0;
  // Of `watch`: how many handles hold those bytes, and the .NET test that was running.
  uint64_t leaked_handles = 0;
  std::string test;
  // What a call gives, and gave on the base, if that has changed.
  std::string value;
  std::string base_value;

  // Those that share either of these are shown as one.
  std::string cause;
  std::string site;  // Of a crash at one place deep below several functions.

  std::string fix;  // If there is more to say than for its kind.
  bool is_write = false;
  bool is_farfetched = false;  // It takes an extreme integer, or can do no harm.
  bool is_early_deleter = false;
  // By the host's source, if it is given: the public members that lead to the function.
  std::set<std::string> reached_by;
  bool is_uncalled = false;
  // Of `check`: how each side declares the function.
  std::string host_signature;
  std::string native_signature;

  // For a question: what is in doubt, and the line of a profile under which it goes away.
  std::string guess;
  std::string settling_rule;

  // Version 0.2.0 kept no more than this of the other observations of a finding.
  std::set<std::string> other_functions;
  std::set<std::string> other_ids;

  // What only triage and reproducers need.
  // A reference cycle that the program itself has made, or a gap in the stand-in device.
  bool is_benign = false;
  Memory memory = Memory::Other;
  bool is_in_result = false;  // It shows when the host reads what a call has returned.
  bool is_in_background = false;
  bool is_at_end = false;  // It shows when the host gives up all that the program has left.
  bool needs_added_function = false;  // So that the base library cannot run its program.

  // In its reproducer and test case too.
  void change_id(std::string new_id);

  std::string key() const;
  Severity severity() const;
  std::string_view advice() const { return fix.empty() ? traits_of(kind).fix : fix; }
  // No sanitizer has checked the very access, so what it hits, and if anything, is luck.
  bool is_wild() const {
    return kind == kinds::kInvalidAccess || kind == kinds::kHeapCorruption ||
           blame == Blame::Runtime;
  }
  // Any function may be running when it shows.
  bool is_of_no_call() const { return is_in_background || kind == kinds::kHeapCorruption; }
  // Whether its program is known to bring it back every time.
  bool is_steady() const { return attempts > 0 && reproductions == attempts; }
};

// The id that `signature` stands for.
std::string finding_id(std::string_view signature);

// Ids become the names of files, so one that is read must pass this.
bool is_id(std::string_view text);

// The observation's id if that is free, and otherwise one that also depends on its exact kind and
// its route.
std::string unique_id(const Observation& observation,
                      const std::function<bool(const std::string&)>& is_free);

// Whether the two have one kind, or kinds between which only luck decides.
bool are_alike(const Observation& first, const Observation& second);

}  // namespace bindsan
