#include "harness/watch/preload/site.h"

#include <sys/mman.h>

#include <map>
#include <mutex>
#include <span>

namespace bindsan::watch {
namespace {

struct [[gnu::packed]] Thunk {
  std::array<uint8_t, 2> load_r11 = {0x49, 0xbb};
  Site* site = nullptr;
  std::array<uint8_t, 2> load_r10 = {0x49, 0xba};
  void (*trampoline)() = bindsan_watch_trampoline;
  std::array<uint8_t, 3> jump_to_r10 = {0x41, 0xff, 0xe2};
};

// They are made a page at a time, so that no code is ever both writable and executable. Empty if
// the system refuses.
std::span<Thunk> make_thunks() {
  constexpr size_t kPage = 4096;
  void* page = mmap(nullptr, kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return {};
  const std::span thunks(static_cast<Thunk*>(page), kPage / sizeof(Thunk));
  for (Thunk& thunk : thunks) thunk = {.site = new Site};
  return mprotect(page, kPage, PROT_READ | PROT_EXEC) == 0 ? thunks : std::span<Thunk>();
}

std::mutex mutex;

// A guard has no routine.
void* thunk_for(void* target, const Routine* routine, const Param* callback) {
  const std::scoped_lock lock(mutex);
  // Never destroyed, since the host's threads may outlive exit().
  static auto& made = *new std::map<std::tuple<void*, const Routine*, const Param*>, void*>;
  static std::span<Thunk> unused;
  void*& wrapper = made[{target, routine, callback}];
  if (wrapper != nullptr) return wrapper;
  if (unused.empty()) unused = make_thunks();
  if (unused.empty()) return target;
  Site& site = *unused.front().site;
  site.callback = callback;
  site.has_wide_vectors = routine != nullptr && routine->has_wide_vectors;
  site.is_guard = routine == nullptr;
  site.routine = routine;
  site.target = target;
  wrapper = unused.data();
  unused = unused.subspan(1);
  return wrapper;
}

}  // namespace

void* wrapper_for(void* target, const Routine& routine, const Param* callback) {
  return thunk_for(target, &routine, callback);
}

void* guard_for(void* target) { return thunk_for(target, nullptr, nullptr); }

void lock_wrappers() { mutex.lock(); }

void unlock_wrappers() { mutex.unlock(); }

}  // namespace bindsan::watch
