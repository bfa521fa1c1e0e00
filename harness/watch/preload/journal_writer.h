#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "harness/watch/preload/session_link.h"
#include "harness/watch/protocol.h"
#include "harness/watch/registers.h"

namespace bindsan::watch {

// All that this process tells bindsan. It keeps no descriptor open, since hosts close them all.
// Thread-safe.
class JournalWriter {
 public:
  explicit JournalWriter(const SessionLink& link) : link_(link) {}

  // Starts this process's journal; after a fork, with the origins of its parent. False if it
  // cannot, which bindsan is told.
  bool open();
  Journal& journal() { return *journal_; }

  // Walks the frame pointers from a call.
  Event event_of(uint32_t routine, const Registers& registers);
  Journal::RecentCall& log_call(const Event& event, const Registers& registers, uint64_t& number);
  void record(const RecordedCall& call);
  bool has_room_to_record() const { return recorded_ < kMostRecordedCalls; }
  // Returns when bindsan has shown it. Each misuse is sent once for each origin.
  void report(Incident& incident);

  // For fork.
  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }

 private:
  static constexpr size_t kMostRecordedCalls = 200'000;
  static constexpr size_t kIndexSize = 2 * Journal::kMostOrigins;

  uint32_t intern(const Journal::Origin& origin, uint64_t hash);
  void save_modules();
  MappedJournal make_journal();
  std::string path_of(const char* extension) const;

  const SessionLink& link_;
  std::string name_;
  Journal* journal_ = nullptr;
  std::mutex mutex_;
  // Open addressing, read without the lock. Zero is no origin.
  std::array<std::atomic<uint32_t>, kIndexSize> index_{};
  uint32_t origins_used_ = Journal::kMostRoutines;
  pid_t given_up_in_ = 0;  // The process that could get no journal.
  uint64_t loads_seen_ = 0;
  std::vector<Module> modules_saved_;
  std::atomic<size_t> recorded_ = 0;
  std::set<std::pair<Misuse, uint32_t>> reported_;
};

}  // namespace bindsan::watch
