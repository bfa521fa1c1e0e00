#pragma once

#include <functional>
#include <semaphore>
#include <thread>

namespace bindsan {

// The second thread on which a garbage-collected host releases handles. It starts on first use,
// so a process can fork until then.
class FinalizerThread {
 public:
  FinalizerThread() = default;
  FinalizerThread(const FinalizerThread&) = delete;
  FinalizerThread& operator=(const FinalizerThread&) = delete;
  ~FinalizerThread();

  // Returns when the task is done. The task does not throw.
  void run(std::function<void()> task);
  // The same, but to a race detector the task overlaps all that the caller does until settle().
  // That finds a race on every run, where a real overlap would hit it by luck.
  void run_overlapping(std::function<void()> task);
  void settle();

 private:
  std::function<void()> task_;  // Empty tells the thread to end.
  std::binary_semaphore requested_{0};
  std::binary_semaphore finished_{0};
  std::thread thread_;
};

}  // namespace bindsan
