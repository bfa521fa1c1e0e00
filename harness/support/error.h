#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace bindsan {

// The user gave us something that we cannot work with. The message names the file and the cause.
// Any other exception is a failure of bindsan itself.
class InputError : public std::runtime_error {
 public:
  template <typename... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// Returns `result`, or throws std::system_error for errno if it is negative.
int check_system_call(long result, const char* what);

}  // namespace bindsan
