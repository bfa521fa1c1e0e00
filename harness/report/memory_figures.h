// Plain data, since watched processes write it into shared memory.
#pragma once

#include <compare>
#include <cstdint>

namespace bindsan {

// More bytes are more, whatever the number of handles.
struct Holding {
  int64_t bytes;
  int64_t handles;
  int64_t device_bytes;  // Of `bytes`.

  Holding& operator+=(const Holding& other) {
    bytes += other.bytes;
    handles += other.handles;
    device_bytes += other.device_bytes;
    return *this;
  }
  Holding operator-() const { return {-bytes, -handles, -device_bytes}; }
  auto operator<=>(const Holding&) const = default;
};

// A process at one moment.
struct MemoryLevel {
  double seconds;
  Holding held;
  // What the allocators have handed out, for tensors or not, and what they keep for later.
  int64_t heap_used;
  int64_t heap_cached;
  int64_t device_used;
  int64_t device_cached;
};

}  // namespace bindsan
