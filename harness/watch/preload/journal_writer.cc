#include "harness/watch/preload/journal_writer.h"

#include <fcntl.h>
#include <unistd.h>
#include <unwind.h>

#include <chrono>
#include <cstring>

#include "harness/api/raw_values.h"
#include "harness/support/hash.h"
#include "harness/support/process.h"
#include "harness/watch/preload/modules.h"
#include "harness/watch/preload/this_thread.h"

namespace bindsan::watch {
namespace {

std::vector<uintptr_t> unwind() {
  constexpr size_t kDeepest = 48;
  std::vector<uintptr_t> addresses;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* list) {
        auto& found = *static_cast<std::vector<uintptr_t>*>(list);
        found.push_back(_Unwind_GetIP(context));
        return found.size() < kDeepest ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &addresses);
  return addresses;
}

}  // namespace

std::string JournalWriter::path_of(const char* extension) const {
  return std::string(link_.folder) + "/" + name_ + extension;
}

MappedJournal JournalWriter::make_journal() {
  // A process keeps its id across exec.
  name_ = std::to_string(getpid()) + "-" +
          std::to_string(std::chrono::steady_clock::now().time_since_epoch().count());
  const Descriptor file(
      ::open(path_of(".journal").c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (ftruncate(file.number(), sizeof(Journal)) == 0) return map_journal(file.number());
  const std::optional<uint32_t> spare = link_.mailbox->take_spare();
  if (!spare) return nullptr;
  name_ = name_of_spare(*spare);
  return link_.mailbox->map_spare(*spare);
}

bool JournalWriter::open() {
  const std::scoped_lock lock(mutex_);
  if (given_up_in_ == getpid()) return false;
  MappedJournal made = make_journal();
  if (!made) {
    given_up_in_ = getpid();
    link_.mailbox->note_gap(Gap::Kind::Calls);
    return false;
  }
  const Journal* inherited = std::exchange(journal_, made.release());
  journal_->process = getpid();
  for (size_t i = Journal::kMostRoutines; inherited != nullptr && i < origins_used_; ++i)
    journal_->origins[i] = inherited->origins[i];
  loads_seen_ = 0;
  modules_saved_.clear();
  recorded_ = 0;
  save_modules();
  return true;
}

void JournalWriter::save_modules() {
  const uint64_t loads = modules_loaded_so_far();
  if (std::exchange(loads_seen_, loads) == loads) return;
  std::vector<Module> added = loaded_modules();
  const std::vector<Module> known = std::exchange(modules_saved_, added);
  std::erase_if(added, [&](const Module& m) { return std::ranges::count(known, m) != 0; });
  if (added.empty()) return;
  // A message that is cut short ends the list for its reader.
  const std::span room = std::span(journal_->modules).subspan(journal_->modules_size);
  journal_->modules_size += encode(added).copy(room.data(), room.size());
}

uint32_t JournalWriter::intern(const Journal::Origin& origin, uint64_t hash) {
  std::unique_lock lock(mutex_, std::defer_lock);
  for (size_t at = hash % kIndexSize;;) {
    if (const uint32_t known = index_[at].load(std::memory_order_acquire)) {
      if (std::memcmp(&journal_->origins[known], &origin, sizeof origin) == 0) return known;
      at = (at + 1) % kIndexSize;
    } else if (!lock.owns_lock()) {
      lock.lock();
    } else if (origins_used_ == Journal::kMostOrigins) {
      return origin.routine;
    } else {
      save_modules();
      journal_->origins[origins_used_] = origin;
      index_[at].store(origins_used_, std::memory_order_release);
      return origins_used_++;
    }
  }
}

Event JournalWriter::event_of(uint32_t routine, const Registers& registers) {
  Journal::Origin origin{.routine = routine};
  uint64_t hash = routine;
  const auto* frame = &registers.frame_pointer;
  // Code without frame pointers leaves anything in that register. What is no code is dropped later.
  while (origin.depth < origin.return_addresses.size()) {
    origin.return_addresses[origin.depth++] = frame[1];
    hash = std::rotl(hash, 7) + frame[1];
    const uintptr_t next = frame[0];
    if (next <= reinterpret_cast<uintptr_t>(frame) || next % sizeof next != 0 ||
        !this_thread.is_on_stack(next) || !this_thread.is_on_stack(next + sizeof next)) {
      break;
    }
    frame = reinterpret_cast<const uintptr_t*>(load_pointer(frame));
  }
  return {.origin = intern(origin, hash_pair(hash, 0)), .thread = this_thread.id};
}

Journal::RecentCall& JournalWriter::log_call(const Event& event, const Registers& registers,
                                             uint64_t& number) {
  number = journal_->calls_started.fetch_add(1, std::memory_order_relaxed) + 1;
  Journal::RecentCall& call = journal_->recent_calls[number % journal_->recent_calls.size()];
  call.number.store(number, std::memory_order_relaxed);
  call.event = event;
  call.state = Journal::RecentCall::State::Running;
  call.integers = registers.integers;
  return call;
}

void JournalWriter::record(const RecordedCall& call) {
  ++recorded_;
  const std::string bytes = encode(call);
  const Descriptor file(
      ::open(path_of(".calls").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  // A message that is cut short ends the file for its reader.
  std::ignore = write(file.number(), bytes.data(), bytes.size());
}

void JournalWriter::report(Incident& incident) {
  {
    const std::scoped_lock lock(mutex_);
    if (!reported_.emplace(incident.misuse, incident.call.origin).second) return;
    save_modules();
  }
  incident.process = name_;
  incident.unwound = unwind();
  // The finding matters more than its program.
  if (encode(incident).size() > Mailbox::kLongestMessage) incident.recorded = {};
  link_.mailbox->post(encode(incident));
}

}  // namespace bindsan::watch
