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
  this_thread.is_finalizer = is_finalizer_thread(this_thread.id);
}

bool make_writable(std::byte* slot) {
  constexpr size_t kPage = 4096;
  return mprotect(slot - (reinterpret_cast<uintptr_t>(slot) % kPage), kPage,
                  PROT_READ | PROT_WRITE) == 0;
}

}  // namespace

Watcher::Watcher(Plan loaded, const SessionLink& link)
    : plan(std::move(loaded)), writer(link, plan, stress) {
  for (const Routine& routine : plan.routines) {
    if (!routine.table_slot) exports_[routine.name] = &routine;
  }
}

Watcher* Watcher::load(const Module& binding) {
  const SessionLink* link = SessionLink::get();
  if (link == nullptr) return nullptr;
  std::string_view bytes = link->plan_for(binding.path);
  std::optional<Plan> loaded = decode<Plan>(bytes);
  if (!loaded) return nullptr;
  std::unique_ptr<Watcher> watcher(new Watcher(std::move(*loaded), *link));
  if (!watcher->writer.open()) return nullptr;
  watcher->accounts.emplace(watcher->writer.journal(), watcher->gauge);
  watcher->ledger.emplace(watcher->plan.handles, watcher->plan.quarantine, *watcher->accounts,
                          watcher->gauge);
  instance = watcher.release();
  std::atexit([] {
    if (!existing()->is_new_child_) existing()->accounts->note_exit_begun();
  });
  pthread_atfork(
      [] {
        lock_wrappers();
        existing()->writer.lock();
        existing()->ledger->lock();
        existing()->accounts->lock();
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
  accounts->unlock();
  ledger->unlock();
  writer.unlock();
  unlock_wrappers();
}

Watcher* Watcher::get(const Module& binding) {
  static Watcher* const watcher = load(binding);
  if (watcher == nullptr) return nullptr;
  const std::string& chosen = watcher->plan.chosen_library;
  if (chosen.empty() || has_same_name(binding, chosen)) return watcher;
  static std::once_flag noted;
  std::call_once(noted, [] { SessionLink::get()->mailbox->note_gap(Gap::Kind::SecondBinding); });
  return nullptr;
}

Watcher* Watcher::existing() { return instance; }

bool Watcher::prepare() {
  if (this_thread.id == 0) start_thread();
  if (!is_new_child_) return true;
  const std::scoped_lock lock(restart_mutex_);
  if (is_new_child_ && writer.open()) {
    ledger->restart_in_child();
    accounts->restart_in_child(writer.journal());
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
  gauge.attach(binding, writer.journal().memory);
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

void Watcher::settle() {
  // A finalizer that would never have run may print or write, so this is only on request.
  if ((plan.seeks_leaks || plan.stresses) && dotnet_agent() != nullptr && prepare())
    stress.settle();
}

void Watcher::note_exit() {
  if (is_new_child_) return;
  accounts->note_exit();
  writer.journal().has_exited = true;
}

}  // namespace bindsan::watch
