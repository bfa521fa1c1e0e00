// Evaluates the Python expressions that ctypes declarations are made of, without running any.
#pragma once

#include <string>
#include <vector>

#include "harness/check/host_import.h"
#include "harness/check/python_names.h"

namespace bindsan {

struct PythonValue {
  enum class Is : uint8_t {
    Unknown,
    Type,      // Of ctypes, or None.
    List,      // `items`.
    Text,      // `text`.
    Builtin,   // The function that `text` names, such as POINTER.
    Library,   // What a loader such as CDLL gives.
    Function,  // The attribute `text` of the object `library`, which may or may not be one.
  };

  Is is = Is::Unknown;
  HostValue type;
  std::vector<PythonValue> items;
  std::string text;
  std::string library;     // Equal for the same object.
  bool is_loaded = false;  // `library` is known to come from a loader.

  bool operator==(const PythonValue&) const = default;
};

PythonValue evaluate(const SyntaxNode& expression, const PythonNames& names);

}  // namespace bindsan
