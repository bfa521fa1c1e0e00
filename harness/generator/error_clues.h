// What an error message tells of the call that it wants. It knows no particular message: only that
// they name arguments, sizes, shapes, dtypes and the words that are allowed.
#pragma once

#include <string>
#include <string_view>

#include "harness/generator/call_editor.h"

namespace bindsan {

struct ErrorClues {
  ErrorClues() = default;
  ErrorClues(const CallEditor& call, std::string_view message);

  List<int> params;
  List<int64_t> numbers;
  List<int64_t> axes;    // As in size(1) or dimension 1.
  List<Shape> shapes;    // Lists of numbers in brackets, or as in 2x3.
  List<int64_t> dtypes;  // Codes of Builtin::Tensor's parameters.
  List<int64_t> forms;
  List<std::string> words;  // Only if the function takes a string.
};

// The same for messages of one check, whatever the sizes and types that they name.
uint64_t check_behind(std::string_view message);

}  // namespace bindsan
