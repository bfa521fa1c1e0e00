#pragma once

#include <ctime>

namespace bindsan::watch {

inline double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + (static_cast<double>(now.tv_nsec) * 1e-9);
}

// Good to a few milliseconds, and cheap enough for every call.
inline double coarse_seconds() { return seconds_on(CLOCK_MONOTONIC_COARSE); }

}  // namespace bindsan::watch
