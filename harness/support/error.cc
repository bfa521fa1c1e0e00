#include "harness/support/error.h"

#include <cerrno>
#include <system_error>

namespace bindsan {

int check_system_call(long result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return static_cast<int>(result);
}

}  // namespace bindsan
