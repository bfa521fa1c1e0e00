#include "harness/exec/background.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <thread>

#include "harness/exec/interception.h"
#include "harness/support/files.h"

namespace bindsan {
namespace {

// One that sleeps, or waits with a time limit, will act by itself.
bool is_at_work(const fs::directory_entry& thread) {
  if (thread.path().filename() == std::to_string(gettid())) return false;
  long call = 0;
  std::array<uint64_t, 4> arguments{};
  std::ifstream state(thread.path() / "syscall");
  state >> call >> std::hex;
  for (uint64_t& argument : arguments) state >> argument;
  const bool is_running = !state;
  return is_running || call == SYS_nanosleep || call == SYS_clock_nanosleep ||
         (call == SYS_futex && arguments.back() != 0);
}

}  // namespace

void wait_for_background_work(std::chrono::milliseconds longest) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + longest;
  while (std::chrono::steady_clock::now() < deadline &&
         std::ranges::any_of(fs::directory_iterator("/proc/self/task"), is_at_work)) {
    std::this_thread::sleep_for(1ms);
  }
}

bool is_background_thread() { return gettid() != getpid() && Interception::current() == nullptr; }

}  // namespace bindsan
