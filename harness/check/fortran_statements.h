// Cuts Fortran source into statements, and those into words and groups. ast-grep has no grammar
// for Fortran.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/support/files.h"

namespace bindsan {

// On one line, without comments, and in lower case outside its strings.
struct FortranStatement {
  std::string text;
  uint32_t line = 0;
  bool is_conditional = false;  // Under #if.
};

// The extension says whether the form is free or fixed. Throws InputError.
std::vector<FortranStatement> read_fortran_statements(const fs::path& file);

// Takes the parts of a statement from its start. It points into the text.
class FortranCursor {
 public:
  explicit FortranCursor(std::string_view text);

  // A name or a number; empty if none comes next.
  std::string_view word();
  // What stands in the parentheses or brackets that come next.
  std::optional<std::string_view> group();
  // Takes `sign` if it comes next.
  bool skip(std::string_view sign);
  std::string_view rest() const { return rest_; }

 private:
  void advance(size_t length);

  std::string_view rest_;
};

// The trimmed pieces between those commas that stand outside groups and strings.
std::vector<std::string_view> fortran_items(std::string_view list);

}  // namespace bindsan
