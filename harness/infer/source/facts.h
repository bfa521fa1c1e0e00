// What the body of a function does, with no judgement of whether it should.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/api/declaration.h"
#include "harness/infer/source/polynomial.h"
#include "harness/infer/source/syntax.h"

namespace bindsan {

enum class Origin : uint8_t {
  Unknown,
  New,
  NewArray,
  Malloc,
  Static,    // A literal or a global.
  Borrowed,  // An argument, or a part of an object that lives on without it.
};

// Where a pointer comes from, on all paths. Null is left out.
struct Provenance {
  std::set<Origin> origins;
  std::vector<std::string> classes;  // The objects that went into it, the outermost first.
  std::string global;                // The key of the one that it was read from.

  void join(const Provenance& other);
  bool is_only(const std::set<Origin>& allowed) const;
};

struct Access {
  std::optional<Polynomial> end;  // In bytes from the pointer.
  bool is_write = false;
  bool is_in_branch = false;
  bool is_selective = false;   // Under a condition inside a loop.
  bool is_on_request = false;  // Under a condition on a number or flag that was passed.
};

// A buffer that is given, with a shape, to code that cannot be seen.
struct Wrapping {
  std::string shape;                // An array, or else
  std::optional<Polynomial> count;  // the one extent.
  bool has_strides = false;
  std::string strides;
  Polynomial offset;  // In bytes.
  std::string deleter;
  std::set<std::string> companions;  // The numbers that go into the same call.
};

struct CalleeUse {
  std::string callee;
  std::string parameter;
  auto operator<=>(const CalleeUse&) const = default;
};

// The first cast of an integer to a pointer, and the case of a switch that it stands under.
struct Disguise {
  std::string type;
  std::string tag;
  int64_t tag_value = 0;
};

enum class Freed : uint8_t { Never, Sometimes, Always };

struct ArgumentFacts {
  std::vector<Access> accesses;
  std::optional<Wrapping> wrapping;
  Provenance given;  // Of what is written through it, or for a callback's parameter passed in it.

  bool is_tested_for_null = false;
  bool is_refused_if_null = false;
  bool is_used_untested = false;
  bool escapes = false;                // To code that cannot be seen.
  bool may_be_written_unseen = false;  // As through a span.
  bool is_stored = false;
  Freed freed = Freed::Never;

  std::set<std::string> downcasts;         // The classes that it, or a part of it, is taken for.
  std::set<std::string> tested_downcasts;  // Those whose failure is looked for.
  bool is_cast_to_numbers = false;
  std::optional<Disguise> disguise;
  std::string enum_type;  // What it is cast to.
  std::set<int64_t> compared_numbers;
  std::set<std::string> compared_texts;
  std::set<CalleeUse> uses;  // By code that cannot be seen.
};

struct FunctionFacts {
  // By subject: "p" is a parameter, "p[]" what it points to, "Struct.field" a field, "f()" the
  // result of a callback and "f.x" its parameter.
  std::map<std::string, ArgumentFacts> arguments;
  Provenance result;
  bool counts_references = false;
  bool has_lambda = false;  // Which may run long after the call.

  // The constants that it returns from exception handlers and elsewhere; nothing for another value.
  std::set<std::optional<int64_t>> failure_results;
  std::set<std::optional<int64_t>> other_results;
  std::map<std::string, Provenance> globals_set_on_failure;
  std::set<std::string> globals_set_otherwise;

  // Empty facts if it does nothing with the subject.
  const ArgumentFacts& about(const std::string& subject) const;
};

// Follows the binding's own helpers. `function` must be defined in `implementation`.
FunctionFacts read_facts(const Declaration& function, const Implementation& implementation);

}  // namespace bindsan
