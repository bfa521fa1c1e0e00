#pragma once

#include <cstddef>

namespace specimen {

constexpr size_t kThreadsInBlock = 256;

// Multiplies the first `size` values. All pointers are the device's. Returns without waiting.
void launch_scale(float* values, size_t size, const float* factors, size_t count);

}  // namespace specimen
