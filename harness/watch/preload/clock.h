#pragma once

#include <ctime>

namespace bindsan::watch {

// Good to a few milliseconds, and cheap enough for every call.
inline double coarse_seconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return static_cast<double>(now.tv_sec) + (static_cast<double>(now.tv_nsec) * 1e-9);
}

}  // namespace bindsan::watch
