#include "harness/exec/background.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "harness/exec/interception.h"
#include "harness/support/process.h"
#include "harness/support/thread_id.h"

namespace bindsan {
namespace {

// Nothing here uses the heap. That would push the very block that a thread is about to misuse out
// of the sanitizer's quarantine.

// One that sleeps, or waits with a time limit, will act by itself.
bool is_at_work(const Descriptor& threads, const char* thread) {
  std::array<char, 256> text{};
  fmt::format_to_n(text.data(), text.size() - 1, "{}/syscall", thread);
  const Descriptor state(openat(threads.number(), text.data(), O_RDONLY | O_CLOEXEC));
  if (read(state.number(), text.data(), text.size() - 1) <= 0) return true;
  long call = 0;
  unsigned long time_limit = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel writes these.
  const bool is_running = std::sscanf(text.data(), "%ld %*x %*x %*x %lx", &call, &time_limit) != 2;
  return is_running || call == SYS_nanosleep || call == SYS_clock_nanosleep ||
         (call == SYS_futex && time_limit != 0);
}

// The threads of the .NET runtime wake up now and then, whatever the library does.
bool is_of_dotnet(const Descriptor& threads, const char* thread) {
  std::array<char, 64> text{};
  fmt::format_to_n(text.data(), text.size() - 1, "{}/comm", thread);
  const Descriptor name(openat(threads.number(), text.data(), O_RDONLY | O_CLOEXEC));
  return read(name.number(), text.data(), text.size() - 1) > 0 &&
         std::string_view(text.data()).starts_with(".NET");
}

bool is_any_at_work() {
  const Descriptor threads(open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  alignas(dirent64) std::array<char, 4096> entries{};
  for (long size = 0;
       (size = syscall(SYS_getdents64, threads.number(), entries.data(), entries.size())) > 0;) {
    for (long at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&entries[at]);
      const long thread = std::strtol(entry->d_name, nullptr, 10);
      if (thread > 0 && thread != thread_id() && is_at_work(threads, entry->d_name) &&
          !is_of_dotnet(threads, entry->d_name))
        return true;
      at += entry->d_reclen;
    }
  }
  return false;
}

}  // namespace

void wait_for_background_work(std::chrono::milliseconds longest) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + longest;
  while (std::chrono::steady_clock::now() < deadline && is_any_at_work())
    std::this_thread::sleep_for(1ms);
}

size_t thread_count() {
  return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"));
}

bool is_background_thread() {
  return thread_id() != getpid() && Interception::current() == nullptr;
}

}  // namespace bindsan
