#include "regress/specimen/boundary.h"

namespace specimen {

void set_error(std::string_view text) noexcept {
  ErrorText& error = error_text();
  error[text.copy(error.data(), error.size() - 1)] = '\0';
}

OwnedString copy_string(std::string_view text) {
  auto copy = std::make_unique<char[]>(text.size() + 1);
  text.copy(copy.get(), text.size());
  return copy;
}

}  // namespace specimen

void sp_string_free(char* text) { const specimen::OwnedString owned(text); }
