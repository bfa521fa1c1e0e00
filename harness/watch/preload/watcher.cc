#include "harness/watch/preload/watcher.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness/api/raw_values.h"
#include "harness/support/thread_id.h"
#include "harness/watch/preload/modules.h"
#include "harness/watch/preload/site.h"
#include "harness/watch/preload/this_thread.h"

namespace bindsan::watch {
namespace {

std::atomic<Watcher*> instance = nullptr;

void start_thread() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    void* lowest = nullptr;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    this_thread.stack_begin = reinterpret_cast<uintptr_t>(lowest);
    this_thread.stack_end = this_thread.stack_begin + size;
  }
  this_thread.id = thread_id();
}

bool make_writable(std::byte* slot) {
  constexpr size_t kPage = 4096;
  return mprotect(slot - (reinterpret_cast<uintptr_t>(slot) % kPage), kPage,
                  PROT_READ | PROT_WRITE) == 0;
}

}  // namespace

Watcher::Watcher(Plan loaded, const SessionLink& link) : plan(std::move(loaded)), writer(link) {
  for (const Routine& routine : plan.routines) {
    if (!routine.table_slot) exports_[routine.name] = &routine;
  }
}

Watcher* Watcher::load() {
  const SessionLink* link = SessionLink::get();
  if (link == nullptr) return nullptr;
  std::string_view bytes = link->plan;
  std::optional<Plan> loaded = decode<Plan>(bytes);
  if (!loaded) return nullptr;
  std::unique_ptr<Watcher> watcher(new Watcher(std::move(*loaded), *link));
  if (!watcher->writer.open()) return nullptr;
  watcher->ledger.emplace(watcher->plan.handles, watcher->plan.quarantine,
                          watcher->writer.journal().live_handles);
  instance = watcher.release();
  pthread_atfork(
      [] {
        lock_wrappers();
        existing()->writer.lock();
        existing()->ledger->lock();
      },
      [] { existing()->unlock_after_fork(); },
      [] {
        existing()->unlock_after_fork();
        // Most children only exec, so the work waits for a call.
        existing()->is_new_child_ = true;
        if (this_thread.id != 0) this_thread.id = thread_id();
      });
  return instance;
}

void Watcher::unlock_after_fork() {
  ledger->unlock();
  writer.unlock();
  unlock_wrappers();
}

Watcher* Watcher::get() {
  static Watcher* const watcher = load();
  return watcher;
}

Watcher* Watcher::existing() { return instance; }

bool Watcher::prepare() {
  if (this_thread.id == 0) start_thread();
  if (!is_new_child_) return true;
  const std::scoped_lock lock(restart_mutex_);
  if (is_new_child_ && writer.open()) {
    ledger->restart_in_child(writer.journal().live_handles);
    is_new_child_ = false;
  }
  return !is_new_child_;
}

const Routine* Watcher::find_routine(std::string_view name) const {
  const auto found = exports_.find(name);
  return found == exports_.end() ? nullptr : found->second;
}

void Watcher::attach(const Module& binding) {
  if (begin_ == binding.begin) return;
  pin(binding);
  end_ = binding.end;
  begin_ = binding.begin;
}

void Watcher::wrap_table(void* entry) {
  std::call_once(table_wrapped_, [&] {
    std::byte* table = reinterpret_cast<std::byte* (*)()>(entry)();
    if (table != nullptr && plan.table->selector_slot) {
      void* select = load_pointer(table + *plan.table->selector_slot);
      table = reinterpret_cast<std::byte* (*)(int64_t)>(select)(plan.table->version);
    }
    if (table == nullptr) return;
    for (const Routine& routine : plan.routines) {
      if (!routine.table_slot) continue;
      std::byte* slot = table + *routine.table_slot;
      if (load_pointer(slot) != nullptr && make_writable(slot))
        store_pointer(slot, wrapper_for(load_pointer(slot), routine));
    }
  });
}

void Watcher::note_exit() {
  if (!is_new_child_) writer.journal().has_exited = true;
}

}  // namespace bindsan::watch
