// What is known of the value of an expression, in terms of the arguments of the exported function.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "harness/infer/source/facts.h"

namespace bindsan {

// The least and the greatest value, if no argument is negative.
struct Range {
  Polynomial low;
  Polynomial high;
  bool operator==(const Range&) const = default;
};

using Number = std::optional<Range>;

Number exactly(const Polynomial& value);
// Nothing unless the operator is +, - or * and both are known.
Number calculate(const Number& left, const std::string& op, const Number& right);

struct Symbolic {
  // Where it is a subject of FunctionFacts, or points into one: that, and its declared type.
  std::string subject;
  const CType* type = nullptr;
  Number number;  // Or for a pointer into a subject, its offset in bytes.

  Provenance provenance;
  std::set<const Node*> allocations;
  std::string root;      // The parameter that it was reached from.
  std::string view;      // The subject that it was built from, as a string or a span is.
  std::string downcast;  // The class that `root` was taken for, to get it.
  std::set<std::string> influences;  // The parameters that are numbers and went into it.
  bool is_null = false;

  static Symbolic from(Origin origin) { return {.provenance = {.origins = {origin}}}; }
  static Symbolic of_subject(const std::string& subject, const CType& type,
                             const std::string& root);

  bool is_pointer_subject() const { return type != nullptr && type->kind == CType::Kind::Pointer; }
  const std::string& subject_or_view() const { return subject.empty() ? view : subject; }
  // For a value that may be either.
  void join(const Symbolic& other);
};

}  // namespace bindsan
