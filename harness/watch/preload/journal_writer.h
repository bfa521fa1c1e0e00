#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>

#include "harness/watch/preload/session_link.h"
#include "harness/watch/protocol.h"
#include "harness/watch/registers.h"

namespace bindsan::watch {

class Stress;

// All that this process tells bindsan. It keeps no descriptor open, since hosts close them all.
// Thread-safe.
class JournalWriter {
 public:
  JournalWriter(const SessionLink& link, const Plan& plan, Stress& stress);

  // Starts this process's journal; after a fork, with the origins of its parent. False if it
  // cannot, which bindsan is told.
  bool open();
  Journal& journal() { return *journal_; }

  // Walks the stack from a call.
  Event event_of(uint32_t routine, const Registers& registers);
  Journal::RecentCall& log_call(const Event& event, const Registers& registers, uint64_t& number);
  void record(const RecordedCall& call);
  bool has_room_to_record() const { return recorded_ < kMostRecordedCalls; }
  // Returns when bindsan has shown it, if a bad call is to follow. Each misuse is sent once for
  // each origin.
  void report(Incident& incident);

  // For fork.
  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }

 private:
  static constexpr size_t kMostRecordedCalls = 200'000;
  static constexpr size_t kIndexSize = 2 * Journal::kMostOrigins;

  // Its index, and whether it is new.
  std::pair<uint32_t, bool> intern(const Journal::Origin& origin);
  // Its place in the journal's text; zero if there is no room.
  uint32_t save_text(std::string_view record);
  Journal::Description dotnet_frames();
  void save_modules();
  void inherit(const Journal& parent);
  MappedJournal make_journal();
  std::string path_of(const char* extension) const;

  const SessionLink& link_;
  const Plan& plan_;
  Stress& stress_;
  std::vector<Module> python_callers_;  // Through which Python calls foreign functions.
  std::unordered_map<std::string_view, uint32_t> text_places_;
  std::string name_;
  Journal* journal_ = nullptr;
  std::mutex mutex_;
  // Open addressing, read without the lock. Zero is no origin.
  std::array<std::atomic<uint32_t>, kIndexSize> index_{};
  pid_t given_up_in_ = 0;  // The process that could get no journal.
  uint64_t loads_seen_ = 0;
  std::vector<Module> modules_saved_;
  std::atomic<size_t> recorded_ = 0;
  std::set<std::pair<Misuse, uint32_t>> reported_;
};

}  // namespace bindsan::watch
