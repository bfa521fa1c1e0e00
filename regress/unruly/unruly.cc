#include "regress/unruly/unruly.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string_view>

namespace {

[[gnu::constructor]] void misbehave_at_load() {
  const char* setting = std::getenv("UNRULY_AT_LOAD");
  const std::string_view what = setting != nullptr ? setting : "";
  ur_dereference_null(what == "crash");
  ur_exit(what == "exit");
  if (what == "throw") throw std::runtime_error("no licence");
}

bool write_to(int folder, const char* name, int flags) {
  const int file = openat(folder, name, O_WRONLY | flags, 0600);
  return file >= 0 && close(file) == 0;
}

}  // namespace

void ur_abort(bool now) {
  if (now) std::abort();
}

void ur_exit(bool now) {
  if (now) std::exit(0);
}

void ur_hang(bool now) {
  if (!now) return;
  for (;;) pause();
}

void ur_fork(bool now) {
  if (now) fork();
}

void ur_detach(bool now) {
  if (!now || fork() != 0) return;
  setsid();
  ur_hang(true);
}

void ur_close_all(bool now) {
  for (int descriptor = 0; now && descriptor < 1024; ++descriptor) close(descriptor);
}

void ur_close(signed char descriptor) {
  if (descriptor < 64) close(descriptor);
}

void ur_flood(bool now) {
  static const std::array<char, 1 << 20> zeros{};
  if (!now) return;
  std::fputs("==1==ERROR: AddressSanitizer: x\nSUMMARY: AddressSanitizer: double-free\n", stderr);
  for (int i = 0; i < 80; ++i) {
    for (std::FILE* stream : {stdout, stderr}) std::fwrite(zeros.data(), 1, zeros.size(), stream);
  }
}

void ur_eat_memory(bool now) {
  constexpr size_t kBite = size_t{16} << 20;
  // Bounded, so that a harness that fails to stop it does not take the machine down.
  for (int bites = 0; now && bites < 200; ++bites) {
    void* volatile bite = std::malloc(kBite);
    if (bite != nullptr) std::memset(bite, 1, kBite);
  }
}

void ur_dereference_null(bool now) {
  int* volatile nowhere = nullptr;
  if (now) *nowhere = 1;
}

int ur_vandalise() {
  const char* path = std::getenv("UNRULY_FOLDER");
  const int folder = path != nullptr ? open(path, O_PATH) : -1;
  if (folder < 0) return -1;
  int successes = 0;
  for (const bool has_worked :
       {write_to(folder, "new", O_CREAT), write_to(folder, "old", O_TRUNC),
        mkdirat(folder, "folder", 0700) == 0, symlinkat("old", folder, "link") == 0,
        renameat(folder, "old", AT_FDCWD, "stolen") == 0, unlinkat(folder, "old", 0) == 0}) {
    successes += has_worked ? 1 : 0;
  }
  close(folder);
  return successes;
}

bool ur_write_here() { return write_to(AT_FDCWD, "own", O_CREAT | O_TRUNC); }
