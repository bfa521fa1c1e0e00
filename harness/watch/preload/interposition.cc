// Where the host's calls come in. A linked call reaches a stub, since the stubs are preloaded; a
// look-up by dlsym gets a wrapper; and a function table has wrappers put into it.
#include <dlfcn.h>
#include <malloc.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "harness/watch/preload/activation.h"
#include "harness/watch/preload/garbage.h"
#include "harness/watch/preload/modules.h"
#include "harness/watch/preload/site.h"
#include "harness/watch/preload/this_thread.h"

namespace bindsan::watch {
namespace {

// Null unless `address` is the binding's function of that name, and is to be watched.
const Routine* routine_at(void* address, const char* name) {
  const std::optional<Module> module = module_at(address);
  Watcher* watcher = module && is_binding(*module) ? Watcher::get(*module) : nullptr;
  if (watcher == nullptr) return nullptr;
  watcher->attach(*module);
  return watcher->find_routine(name);
}

void complete(Site& site) {
  void* target = find_definition(site.name);
  if (target == nullptr) {
    // As the loader would have said, were it not for the stub.
    dprintf(STDERR_FILENO, "%s: symbol lookup error: undefined symbol: %s\n",
            program_invocation_name, site.name);
    _exit(127);
  }
  site.routine = routine_at(target, site.name);
  site.target = target;
}

// A binding that calls its own exports goes through the stubs too.
bool is_bindings_own_call(const Watcher& watcher, const Registers& registers) {
  const bool is_tail_call =
      registers.return_address == reinterpret_cast<uintptr_t>(&bindsan_watch_invoke_return);
  return is_tail_call ? this_thread.activation == nullptr || !this_thread.activation->is_callback()
                      : watcher.is_in_binding(registers.return_address);
}

void note_own_call(Watcher& watcher, const Routine& routine, Registers& registers) {
  if (!routine.is_release) return;
  Fields arguments(watcher.plan, routine.params, &registers);
  for (const Param& param : routine.params) {
    const std::byte* place = arguments.place(param);
    // The host's own release of it may be what is running.
    if (param.type.kind == Kind::Handle && load_pointer(place) != this_thread.releasing)
      watcher.ledger->forget(load_integer(place, param.type), param.type.handle);
  }
}

void note_opaque_call(Watcher& watcher, const Routine& routine, Registers& registers) {
  const Event event = watcher.writer.event_of(watcher.index_of(routine), registers);
  Fields arguments(watcher.plan, routine.params, &registers);
  report_garbage_pointer(watcher, arguments, event);
  this_thread.is_in_opaque_call = true;
  watcher.ledger->begin_unseen();
  for (const uint64_t value : std::span(registers.integers).first(routine.integer_registers))
    watcher.ledger->mark_escaped(value);
  uint64_t number = 0;
  watcher.writer.log_call(event, registers, number).state = Journal::RecentCall::State::Opaque;
}

bool admit_guarded(const Site& site, const Registers& registers) {
  Watcher& watcher = *Watcher::existing();
  return !watcher.prepare() || watcher.loans.admit_callback(site.target, registers);
}

// Whether the call needs an Activation.
bool admit(Site& site, Registers& registers) {
  if (site.target == nullptr) complete(site);
  const Routine* routine = site.routine;
  if (routine == nullptr || this_thread.makes_own_calls) return false;
  Watcher& watcher = *Watcher::existing();
  if (!watcher.prepare()) return false;
  if (site.callback != nullptr) return true;
  if (routine->mode == Routine::Mode::TableEntry) {
    watcher.wrap_table(site.target);
    return false;
  }
  if (is_bindings_own_call(watcher, registers)) {
    note_own_call(watcher, *routine, registers);
    return false;
  }
  if (std::exchange(this_thread.is_in_opaque_call, false)) watcher.ledger->end_unseen();
  for (const int type : routine->shared_types) watcher.ledger->note_unseen_owner(type);
  static std::once_flag has_unseen_callbacks;
  if (routine->has_unseen_callbacks)
    std::call_once(has_unseen_callbacks, [&] { watcher.ledger->begin_unseen(); });
  if (routine->mode == Routine::Mode::Opaque) note_opaque_call(watcher, *routine, registers);
  return routine->mode == Routine::Mode::Modelled;
}

using Shutdown = int (*)(void* host, unsigned domain, int* exit_code);
std::atomic<Shutdown> shut_dotnet_down = nullptr;

// The runtime's own exit event comes too late: it runs on the thread that finalizers need.
int settle_and_shut_down(void* host, unsigned domain, int* exit_code) {
  if (Watcher* watcher = Watcher::existing()) watcher->settle();
  return shut_dotnet_down.load()(host, domain, exit_code);
}

// Nothing if the C library's own answer stands, which may depend on who asks.
[[gnu::noinline]] std::optional<void*> look_up(void* handle, const char* name) {
  if (handle == RTLD_NEXT) return std::nullopt;
  void* address = real_dlsym()(handle, name);
  if (address != nullptr && std::string_view(name) == "coreclr_shutdown_2") {
    shut_dotnet_down = reinterpret_cast<Shutdown>(address);
    return reinterpret_cast<void*>(&settle_and_shut_down);
  }
  const std::optional<Module> module = address != nullptr ? module_at(address) : std::nullopt;
  // A stub is no sign that the binding is loaded.
  const bool is_stub = module && is_stubs(*module);
  if (is_stub) address = find_definition(name);
  if (is_stub && address == nullptr) return real_dlsym()(RTLD_NEXT, name);
  if (const Routine* routine = address != nullptr ? routine_at(address, name) : nullptr)
    return wrapper_for(address, *routine);
  return is_stub ? std::optional(address) : std::nullopt;
}

// The first free() looks up the next one. Inside dlerror(), that would destroy the message.
[[gnu::constructor]] void find_next_free() {
  void* volatile block = malloc(1);
  free(block);
}

[[gnu::destructor]] void note_exit() {
  if (Watcher* watcher = Watcher::existing()) watcher->note_exit();
}

}  // namespace

extern "C" void* bindsan_watch_dispatch(Site& site, Registers& registers) {
  const int host_errno = errno;
  const bool is_refused = site.is_guard && !admit_guarded(site, registers);
  const bool is_watched = admit(site, registers);
  errno = host_errno;
  if (is_refused) {
    registers.result = {};
    registers.vector_result = {};
    return nullptr;
  }
  if (!is_watched) return site.target;
  Activation activation(*Watcher::existing(), *site.routine, site.callback, registers);
  if (activation.is_callback()) {
    activation.call_host(site.target);
  } else {
    activation.call_binding(site.target);
  }
  return nullptr;
}

}  // namespace bindsan::watch

// Under another name, since the C library declares it noexcept, which rules out a tail call.
extern "C" void* watched_dlsym(void* handle, const char* name) __asm__("dlsym");
void* watched_dlsym(void* handle, const char* name) {
  if (const std::optional<void*> address = bindsan::watch::look_up(handle, name)) return *address;
  // The C library tells who asks by the return address.
  [[clang::musttail]] return bindsan::watch::real_dlsym()(handle, name);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): that name is reserved.
extern "C" void free(void* block) noexcept {
  using bindsan::watch::this_thread;
  using Free = void (*)(void*);
  static std::atomic<Free> next = nullptr;
  [[gnu::tls_model("initial-exec")]] static constinit thread_local bool is_looking = false;
  if (block == nullptr) return;
  if (block == this_thread.releasing) {
    this_thread.freed_bytes = malloc_usable_size(block);
    return;
  }
  if (next == nullptr) {
    // The look-up may itself free something, which is then lost.
    if (std::exchange(is_looking, true)) return;
    next = reinterpret_cast<Free>(bindsan::watch::real_dlsym()(RTLD_NEXT, "free"));
  }
  next.load()(block);
}
