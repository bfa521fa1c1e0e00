// The part of a session that a watched process can always reach. Each maps it as it starts, and a
// mapping lasts through a fork, a change of user or root, and the closing of every descriptor. So
// the session folder can stay closed to other users.
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace bindsan::watch {

struct Journal;

struct JournalUnmapper {
  void operator()(Journal* journal) const;
};
using MappedJournal = std::unique_ptr<Journal, JournalUnmapper>;

// Null if `descriptor` is no open file.
MappedJournal map_journal(int descriptor);

// Something that a process did out of sight.
struct Gap {
  enum class Kind : uint8_t { None, Program, Calls, SecondBinding };

  Kind kind;
  pid_t process;
  uid_t user;
  std::array<char, 32> name;

  bool operator==(const Gap&) const = default;
};

// Lies at the start of its file, and spare journals follow it. Starts as all zero bytes.
class Mailbox {
 public:
  static constexpr size_t kLongestMessage = size_t{1} << 17;
  static constexpr uint32_t kSpareJournals = 256;

  static size_t file_size();

  // For bindsan, which attends until it leaves or dies.
  void attend();
  void leave();
  // Passes on each message that waits, and then lets its sender go on.
  void collect(const std::function<void(std::string_view)>& receive);
  // The first few, each once.
  std::vector<Gap> gaps() const;
  uint32_t spares_taken() const;

  // For a watched process. If it `waits`, that is until the message has been collected, or nobody
  // attends.
  void post(std::string_view message, bool waits);
  // Of this process. Safe between fork and exec.
  void note_gap(Gap::Kind kind);
  // For one that cannot make a journal file. Nothing if all are taken.
  std::optional<uint32_t> take_spare();

  // Null if it cannot be mapped.
  MappedJournal map_spare(uint32_t index);

 private:
  struct Slot {
    enum class State : uint8_t { Free, Filling, Posted };

    std::atomic<State> state;
    uint32_t size;
    std::array<char, kLongestMessage> bytes;
  };

  Slot* take_slot();
  // Waits a moment. False if nobody attends.
  bool wait_for_bindsan();

  pthread_mutex_t attendance_;
  std::atomic<uint32_t> spares_taken_;
  std::atomic<uint64_t> gaps_noted_;
  std::array<Gap, 64> gaps_;
  std::array<Slot, 16> slots_;
};

}  // namespace bindsan::watch
