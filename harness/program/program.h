// A program is a sequence of calls that a host makes. It is plain data, and knows nothing of how
// it is run.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness/api/model.h"
#include "harness/support/list.h"

namespace bindsan {

// An argument. Its Type gives it meaning:
//   Int    a bool, an integer, or the index of a code or a file
//   List   an array, the fields of a struct (fewer in an older version),
//          or for a callback, none or one handle to return
//   File   bytes of the user's, or made from them; see file_value.h
// A pointer to one value is held as that value, or as Null.
struct Value {
  enum class Tag : uint8_t { Null, Int, Float, Text, Variable, List, File };

  Tag tag = Tag::Null;
  int64_t integer = 0;  // Also a variable's number.
  double real = 0;
  std::string text;
  List<Value> items;

  static Value of_int(int64_t number) { return {.tag = Tag::Int, .integer = number}; }
  static Value of_float(double number) { return {.tag = Tag::Float, .real = number}; }
  static Value of_text(std::string text) { return {.tag = Tag::Text, .text = std::move(text)}; }
  static Value of_variable(int number) { return {.tag = Tag::Variable, .integer = number}; }
  static Value of_list(List<Value> items) { return {.tag = Tag::List, .items = std::move(items)}; }
  static Value of_literal(const Literal& literal);

  bool is_null() const { return tag == Tag::Null; }
  int variable() const { return static_cast<int>(integer); }
  // A NaN equals itself.
  bool operator==(const Value& other) const;
};

struct Call {
  int function = kNone;
  // One for each parameter; Null unless its source is Source::Program.
  List<Value> args;
  // The variable for each of the function's handle results, or kNone. Handles without one are
  // released at the end, like those that the program does not release.
  List<int> results;
  // For a member of an assembly: the collector and the finalizers run inside the call.
  bool on_finalizer = false;
  // May pass handles that are stale, null or of the wrong type.
  bool misuse = false;
  // If positive, that allocation of the call fails.
  uint32_t failing_allocation = 0;

  bool operator==(const Call&) const = default;
};

struct Program {
  List<Call> calls;

  bool operator==(const Program&) const = default;
};

// Calls visit(type, value) for `value` and then for all that it holds. V is Value or const Value.
// Pointers are looked through, unless they are null.
template <typename V, typename Visit>
void walk(const Type& type, V& value, const Visit& visit) {
  if (type.kind == Kind::Pointer && !value.is_null()) return walk(type.element(), value, visit);
  visit(type, value);
  for (size_t i = 0; i < value.items.size(); ++i) {
    if (type.kind == Kind::Array) {
      walk(type.element(), value.items[i], visit);
    } else if (type.kind == Kind::Callback) {
      walk(type.members.back().type, value.items[i], visit);
    } else if (type.members[i].source == Source::Program) {
      walk(type.members[i].type, value.items[i], visit);
    }
  }
}

// Walks every argument of a call. C is Call or const Call.
template <typename C, typename Visit>
void walk_arguments(const Api& api, C& call, const Visit& visit) {
  const std::vector<Param>& params = api.functions[call.function].params;
  for (size_t i = 0; i < params.size(); ++i) {
    if (params[i].source == Source::Program) walk(params[i].type, call.args[i], visit);
  }
}

// The variables that a call defines, then those that it is given.
List<int> variables_of(const Api& api, const Call& call);

// One more than the highest variable.
int variable_count(const Program& program);

// A call of a function that takes just one handle.
Call call_on(const Api& api, int function, int variable);

// Numbers the variables from zero in the order of their definition.
void renumber(const Api& api, Program& program);

// The added calls get variables of their own.
void append(const Api& api, Program& program, Program more);

// The calls that `call` needs: those that make or touch its handles, their own such calls, and
// itself.
Program slice(const Api& api, const Program& program, size_t call);

// Whether the value is the code for CUDA.
bool names_cuda(const Api& api, const Type& type, const Value& value);

// The run's device, or the CPU if the program does not use that.
Device device_used_by(const Api& api, const Program& program);

bool fails_an_allocation(const Program& program);

// Whether any number in the program is so large that a slow call is no surprise.
bool has_large_number(const Api& api, const Program& program);

// One that no ordinary size or index comes near, and that the profile does not hint at.
bool is_extreme_integer(const Type& type, const Value& value);
bool has_extreme_integer(const Api& api, const Program& program);

}  // namespace bindsan
