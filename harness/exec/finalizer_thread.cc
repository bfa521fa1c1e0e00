#include "harness/exec/finalizer_thread.h"

#include <utility>

#include "harness/exec/sanitizer.h"

namespace bindsan {

FinalizerThread::~FinalizerThread() {
  if (!thread_.joinable()) return;
  task_ = nullptr;
  requested_.release();
  thread_.join();
}

void FinalizerThread::run(std::function<void()> task) {
  run_overlapping(std::move(task));
  settle();
}

void FinalizerThread::settle() { sanitizer::happens_after(&finished_); }

void FinalizerThread::run_overlapping(std::function<void()> task) {
  if (!thread_.joinable()) {
    thread_ = std::thread([this] {
      for (requested_.acquire(); task_; requested_.acquire()) {
        sanitizer::happens_after(&requested_);
        task_();
        sanitizer::happens_before(&finished_);
        finished_.release();
      }
    });
  }
  task_ = std::move(task);
  sanitizer::happens_before(&requested_);
  requested_.release();
  finished_.acquire();
}

}  // namespace bindsan
