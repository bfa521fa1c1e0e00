// `watch --stress`: collects and finalizes inside a .NET host's calls, where a missing GC.KeepAlive
// shows, and holds back the releases that would then crash the host.
#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>

#include "harness/watch/preload/collector.h"
#include "harness/watch/preload/live_ledger.h"
#include "harness/watch/registers.h"

namespace bindsan::watch {

class Watcher;

// Thread-safe.
class Stress {
 public:
  explicit Stress(Watcher& watcher) : watcher_(watcher) {}

  // Whether the call comes from managed code, and may run more of it.
  bool can_stress(const Event& call) const;
  // Something for the first few calls from a site, and then ever more rarely.
  std::optional<Collection> due(const Event& call, uint64_t occasion = 0);
  void collect(Collection collection);
  // Without --stress too, the agent's work may start a collection inside a call.
  void shield(const std::function<void()>& managed) { collector_.shield(managed); }
  bool is_collecting() const { return collector_.is_collecting(); }

  // Whether the finalizer's release of that type should wait, in case its handle is about to be
  // passed. Not if a correct host could rely on its having happened.
  bool should_hold(int type) const;
  // Takes over a call of `function`, which is made later unless the handle turns out to be in use.
  void hold(const LiveLedger::Id& id, void* function, const Registers& registers);
  // Makes those that have waited long enough. For the finalizer thread, whose calls they are.
  void make_held_releases();

  // At the program's end, lets the finalizers release all that they would.
  void settle();

 private:
  struct HeldRelease {
    LiveLedger::Id id;
    void* function;
    Registers registers;
    double seconds;
    uint64_t calls_started;
  };

  Watcher& watcher_;
  Collector collector_;
  std::mutex mutex_;
  std::unordered_map<uint64_t, uint64_t> visits_;  // By site, and by the wrapper's part of one.
  std::deque<HeldRelease> held_;
  std::atomic<bool> is_settling_ = false;
  double start_ = 0;
  std::atomic<double> seconds_spent_ = 0;
};

}  // namespace bindsan::watch
