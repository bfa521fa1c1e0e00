#include "harness/exec/finalizer_thread.h"

#include <utility>

namespace bindsan {

FinalizerThread::~FinalizerThread() {
  if (!thread_.joinable()) return;
  task_ = nullptr;
  requested_.release();
  thread_.join();
}

void FinalizerThread::run(std::function<void()> task) {
  if (!thread_.joinable()) {
    thread_ = std::thread([this] {
      for (requested_.acquire(); task_; requested_.acquire()) {
        task_();
        finished_.release();
      }
    });
  }
  task_ = std::move(task);
  requested_.release();
  finished_.acquire();
}

}  // namespace bindsan
