// How `bindsan watch` and the processes that it watches talk. They share a session folder:
//
//   plan            written by bindsan, at the start or when a process has met the binding
//   mailbox         a process posts a Notice, and waits until bindsan has dealt with it
//   NAME.journal    a process's Journal, mapped into memory, so that it outlives any death
//   NAME.calls      its RecordedCalls, if the plan asks for them
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <string>
#include <string_view>
#include <vector>

#include "harness/program/program.h"
#include "harness/watch/memory_journal.h"
#include "harness/watch/plan.h"

namespace bindsan::watch {

constexpr const char* kFolderVariable = "BINDSAN_WATCH_FOLDER";
constexpr const char* kLibraryVariable = "BINDSAN_WATCH_LIBRARY";
// If that is empty, the file names of the libraries that could be planned for, between slashes.
constexpr const char* kCandidatesVariable = "BINDSAN_WATCH_CANDIDATES";
constexpr std::string_view kStubsPrefix = "libbindsan-stubs-";
constexpr const char* kPlanFile = "plan";
constexpr const char* kMailboxFile = "mailbox";

// The NAME of a process whose journal is one of the mailbox's.
inline std::string name_of_spare(uint32_t index) { return "spare-" + std::to_string(index); }

// One call, by where and by whom it was made.
struct Event {
  uint32_t origin = 0;  // An index into Journal::origins.
  pid_t thread = 0;     // Zero if there was no such call.
};

// Starts as all zero bytes, and takes up memory only where it is written.
struct Journal {
  static constexpr size_t kMostRoutines = 1 << 14;
  static constexpr size_t kMostOrigins = 1 << 18;
  static constexpr char kFieldEnd = '\x1f';
  static constexpr char kRecordEnd = '\x1e';

  // A routine with a stack that called it. The first kMostRoutines have no stack, and stand in
  // once there is no room for more.
  struct Origin {
    uint32_t routine;
    uint32_t depth;
    uint64_t hash;  // Of frames beyond these too.
    std::array<uintptr_t, 16> return_addresses;
  };

  // An origin's stack as .NET or Python tells it. Each number is a place in `text`, where zero is
  // nothing. A frame's fields are its module, function, file and line, and whether it is
  // unoptimised.
  struct Description {
    uint32_t test;
    uint16_t depth;
    bool is_dotnet;
    std::array<uint32_t, 30> frames;
  };

  struct Counts {
    std::atomic<uint64_t> calls;
    std::atomic<uint64_t> failures;
  };

  struct RecentCall {
    enum class State : uint8_t { Running, Returned, Opaque };

    std::atomic<uint64_t> number;  // From one.
    Event event;
    State state;
    std::array<uint64_t, 6> integers;
    uint64_t result;
  };

  pid_t process;
  bool has_exited;  // By exit(), and not by a signal, _exit() or exec.
  std::atomic<uint64_t> calls_started;
  std::array<RecentCall, 256> recent_calls;  // By number, as a ring.
  std::array<Counts, kMostRoutines> counts;
  std::atomic<uint64_t> collections;             // Of --stress.
  std::atomic<uint64_t> unfinished_collections;  // Whose finalizers were blocked.
  MemoryJournal memory;
  std::atomic<uint32_t> origins_used;
  std::array<Origin, kMostOrigins> origins;
  std::array<Description, kMostOrigins> descriptions;
  std::array<Account, kMostOrigins> accounts;
  uint32_t text_size;
  std::array<char, 1 << 24> text;  // Records, each with a zero byte after it.
  // Where the process's code lies: encoded lists of Modules, in the order of loading.
  std::atomic<uint32_t> modules_size;
  std::array<char, 1 << 20> modules;
};

struct Module {
  std::string path;
  uintptr_t begin = 0;
  uintptr_t end = 0;
  uintptr_t base = 0;  // What the loader added to the file's addresses.

  bool holds(uintptr_t address) const { return address - begin < end - begin; }
  bool operator==(const Module&) const = default;
};

// A handle is held as a variable, whose number is the handle's serial number, or 0 if it has none.
struct RecordedCall {
  int routine = kNone;
  pid_t thread = 0;
  List<Value> args;
  std::vector<uint64_t> results;
};

enum class Misuse : uint8_t {
  None,
  DoubleRelease,
  UseAfterRelease,
  BorrowedRelease,
  StackRelease,
  WrongType,
  ReleaseInUse,
  ParentReleasedFirst,
  UseAfterParent,
  GarbagePointer,
  Finalized,  // The call is the one that uses the handle, and the finalizer's release is held back.
  UnpinnedArray,
  CollectedDelegate,
};

struct Incident {
  Misuse misuse = Misuse::None;
  std::string process;  // The NAME of its files.
  std::string place;    // The parameter or field.
  int expected_type = kNone;
  int actual_type = kNone;
  bool was_promised = false;  // The binding handed it over as owned.
  Event call;
  Event created;
  Event released;
  Event other;                     // The call that is using it, or that made its borrower.
  std::vector<uintptr_t> unwound;  // The call's stack by unwind tables, which JIT code lacks.
  RecordedCall recorded;
};

struct Notice {
  Incident incident;
  std::string library;  // If there is no incident: the process needs a plan for this.
};

// For Plan, Notice, RecordedCall and std::vector<Module>. A message starts with its size.
template <typename Message>
std::string encode(const Message& message);

// Takes one message from the start of `bytes`. Nothing if they do not hold a whole one.
template <typename Message>
std::optional<Message> decode(std::string_view& bytes);

}  // namespace bindsan::watch
