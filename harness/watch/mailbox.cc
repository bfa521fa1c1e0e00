#include "harness/watch/mailbox.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>

#include "harness/watch/protocol.h"

namespace bindsan::watch {
namespace {

constexpr size_t whole_pages(size_t size) {
  constexpr size_t kPage = 4096;
  return (size + kPage - 1) / kPage * kPage;
}

constexpr size_t offset_of_spare(uint32_t index) {
  return whole_pages(sizeof(Mailbox)) + (index * whole_pages(sizeof(Journal)));
}

}  // namespace

void JournalUnmapper::operator()(Journal* journal) const { munmap(journal, sizeof(Journal)); }

MappedJournal map_journal(int descriptor) {
  void* memory = mmap(nullptr, sizeof(Journal), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  return MappedJournal(memory == MAP_FAILED ? nullptr : static_cast<Journal*>(memory));
}

size_t Mailbox::file_size() { return offset_of_spare(kSpareJournals); }

void Mailbox::attend() {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  // The kernel unlocks it if bindsan is killed, so no host waits for ever.
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&attendance_, &attributes);
  pthread_mutexattr_destroy(&attributes);
  pthread_mutex_lock(&attendance_);
}

void Mailbox::leave() { pthread_mutex_unlock(&attendance_); }

bool Mailbox::wait_for_bindsan() {
  const timespec moment{.tv_nsec = 1'000'000};
  nanosleep(&moment, nullptr);
  const int error = pthread_mutex_trylock(&attendance_);
  if (error == EOWNERDEAD) pthread_mutex_consistent(&attendance_);
  if (error == 0 || error == EOWNERDEAD) pthread_mutex_unlock(&attendance_);
  return error == EBUSY;
}

void Mailbox::collect(const std::function<void(std::string_view)>& receive) {
  for (Slot& slot : slots_) {
    if (slot.state != Slot::State::Posted) continue;
    receive(std::string(slot.bytes.data(), std::min<size_t>(slot.size, slot.bytes.size())));
    slot.state = Slot::State::Free;
  }
}

Mailbox::Slot* Mailbox::take_slot() {
  do {
    for (Slot& slot : slots_) {
      Slot::State expected = Slot::State::Free;
      if (slot.state.compare_exchange_strong(expected, Slot::State::Filling)) return &slot;
    }
  } while (wait_for_bindsan());
  return nullptr;
}

void Mailbox::post(std::string_view message, bool waits) {
  Slot* slot = take_slot();
  if (slot == nullptr) return;
  slot->size = message.copy(slot->bytes.data(), slot->bytes.size());
  slot->state = Slot::State::Posted;
  while (waits && slot->state == Slot::State::Posted && wait_for_bindsan()) {
  }
}

void Mailbox::note_gap(Gap::Kind kind) {
  const uint64_t index = gaps_noted_++;
  if (index >= gaps_.size()) return;
  Gap gap{.kind = kind, .process = getpid(), .user = geteuid()};
  std::string_view(program_invocation_short_name).copy(gap.name.data(), gap.name.size());
  gaps_[index] = gap;
}

std::vector<Gap> Mailbox::gaps() const {
  std::vector<Gap> distinct;
  for (const Gap& gap : gaps_) {
    if (gap.kind != Gap::Kind::None && std::ranges::count(distinct, gap) == 0)
      distinct.push_back(gap);
  }
  return distinct;
}

std::optional<uint32_t> Mailbox::take_spare() {
  const uint32_t index = spares_taken_++;
  return index < kSpareJournals ? std::optional(index) : std::nullopt;
}

uint32_t Mailbox::spares_taken() const { return std::min(spares_taken_.load(), kSpareJournals); }

MappedJournal Mailbox::map_spare(uint32_t index) {
  // An old size of zero maps the same file again, as far as we like, without a descriptor.
  void* whole = mremap(this, 0, offset_of_spare(index + 1), MREMAP_MAYMOVE);
  if (whole == MAP_FAILED) return nullptr;
  munmap(whole, offset_of_spare(index));
  return MappedJournal(
      reinterpret_cast<Journal*>(static_cast<std::byte*>(whole) + offset_of_spare(index)));
}

}  // namespace bindsan::watch
