// A program that starts without our rights may not even load this library, so it cannot say that it
// goes unwatched. The process that starts it says so instead.
#include <dlfcn.h>
#include <unistd.h>

#include <cerrno>

#include "harness/watch/preload/modules.h"
#include "harness/watch/preload/session_link.h"

namespace bindsan::watch {

// A function that program_start.S stands in for.
struct Starter {  // NOLINT(misc-use-internal-linkage): the assembly defines them.
  const char* name;
  std::atomic<void*> real;
};

extern "C" Starter bindsan_watch_starters[];  // The last has no name.

namespace {

void* real_function(Starter& starter) {
  if (starter.real == nullptr) starter.real = real_dlsym()(RTLD_NEXT, starter.name);
  return starter.real;
}

// A look-up is not safe between fork and exec.
[[gnu::constructor]] void find_real_functions() {
  for (Starter* starter = bindsan_watch_starters; starter->name != nullptr; ++starter)
    real_function(*starter);
}

bool can_watch_a_new_program(const SessionLink& link) {
  // Where they differ, the loader ignores LD_PRELOAD.
  const bool are_ids_real = getuid() == geteuid() && getgid() == getegid();
  return are_ids_real && access(link.mailbox_path, R_OK | W_OK) == 0;
}

}  // namespace

// Returns the function to go on to.
extern "C" void* bindsan_watch_before_start(Starter& starter) {
  const int host_errno = errno;
  const SessionLink* link = SessionLink::get();
  if (link != nullptr && !can_watch_a_new_program(*link))
    link->mailbox->note_gap(Gap::Kind::Program);
  errno = host_errno;
  return real_function(starter);
}

}  // namespace bindsan::watch
