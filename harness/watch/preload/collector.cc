#include "harness/watch/preload/collector.h"

#include <thread>

#include "harness/watch/preload/this_thread.h"
#include "harness/watch/preload/threads.h"

namespace bindsan::watch {

void Collector::serve() {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return asked_ > finished_; });
    const uint64_t request = asked_;
    lock.unlock();
    dotnet_agent()->wait_for_finalizers();
    lock.lock();
    finished_ = request;
    changed_.notify_all();
  }
}

bool Collector::finish_finalizers() {
  constexpr auto kBetweenLooks = std::chrono::milliseconds(4);
  constexpr int kLooksAtASleeper = 8;
  std::unique_lock lock(mutex_);
  if (asked_++ == 0) {
    for (const pid_t thread : all_threads()) {
      if (is_finalizer_thread(thread)) finalizer_ = thread;
    }
    std::thread([this] { serve(); }).detach();
  }
  changed_.notify_all();
  int asleep = 0;
  for (int looks = 0; looks < patience_; ++looks) {
    if (changed_.wait_for(lock, kBetweenLooks, [&] { return finished_ == asked_; })) return true;
    // On a busy machine it may not have had its turn, and then it is not asleep.
    asleep = thread_status(finalizer_).is_asleep ? asleep + 1 : 0;
    if (asleep == kLooksAtASleeper) return false;
  }
  patience_ = std::max(patience_ / 2, kLooksAtASleeper);
  return false;
}

bool Collector::collect(Collection collection) {
  if (this_thread.is_finalizer) return false;
  const std::scoped_lock turn(turn_);
  ++collecting_;
  dotnet_agent()->collect(collection);
  const bool is_finished = finish_finalizers();
  --collecting_;
  return is_finished;
}

void Collector::shield(const std::function<void()>& managed) {
  if (this_thread.is_finalizer) return managed();
  ++collecting_;
  const int before = dotnet_agent()->collections_so_far();
  managed();
  if (dotnet_agent()->collections_so_far() != before) {
    const std::scoped_lock turn(turn_);
    finish_finalizers();
  }
  --collecting_;
}

}  // namespace bindsan::watch
