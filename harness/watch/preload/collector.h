#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>

#include "harness/watch/preload/dotnet.h"

namespace bindsan::watch {

// Runs .NET's collector and then its finalizers, from within a native call. A finalizer may need a
// lock that this very call holds, so another thread waits for them, and the caller only while they
// get on. Thread-safe, and never destroyed.
class Collector {
 public:
  // False if the finalizers were left unfinished.
  bool collect(Collection collection);
  // Runs managed code of ours, and if that starts a collection, treats it as the above.
  void shield(const std::function<void()>& managed);
  // Whether a finalizer that runs now may owe that to us.
  bool is_collecting() const { return collecting_ > 0; }

 private:
  bool finish_finalizers();
  void serve();

  std::mutex turn_;
  std::atomic<int> collecting_ = 0;
  pid_t finalizer_ = 0;
  int patience_ = 1 << 10;  // In looks, for a finalizer that runs and never ends.

  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t asked_ = 0;
  uint64_t finished_ = 0;
};

}  // namespace bindsan::watch
