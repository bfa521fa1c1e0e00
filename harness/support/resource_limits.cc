#include "harness/support/resource_limits.h"

#include <sys/resource.h>

#include <algorithm>
#include <future>
#include <vector>

#include "harness/support/error.h"

namespace bindsan {
namespace {

// Returns the limit that then holds.
rlim_t raise_towards(int resource, rlim_t wanted) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::clamp(wanted, limit.rlim_cur, limit.rlim_max);
  setrlimit(resource, &limit);
  return limit.rlim_cur;
}

// The limit counts all of the user's processes, so only trying tells what is left.
void try_threads(unsigned count) {
  std::vector<std::future<void>> threads;
  threads.reserve(count);
  // Its destruction lets them end.
  std::promise<void> end;
  const std::shared_future<void> ended = end.get_future();
  while (threads.size() < count)
    threads.push_back(std::async(std::launch::async, [ended] { ended.wait(); }));
}

}  // namespace

void require_room_for_workers(unsigned jobs) {
  constexpr rlim_t kShadowMemory = rlim_t{1} << 45;
  for (const auto& [resource, flag] : {std::pair<int, char>(RLIMIT_AS, 'v'), {RLIMIT_DATA, 'd'}}) {
    if (const rlim_t bytes = raise_towards(resource, RLIM_INFINITY); bytes < kShadowMemory) {
      throw InputError(
          "'ulimit -{}' is {} KiB, and must be unlimited: the sanitizer reserves terabytes of "
          "addresses. To bound the memory that is really used, give --memory",
          flag, bytes >> 10);
    }
  }
  // No more than is needed, since a binding may loop over all numbers to close them.
  constexpr rlim_t kFewestFiles = 128;
  constexpr rlim_t kFilesOfAJob = 32;
  if (const rlim_t files = raise_towards(RLIMIT_NOFILE, kFewestFiles + (kFilesOfAJob * jobs));
      files < kFewestFiles) {
    throw InputError("'ulimit -n' allows {} open files, and bindsan needs {}", files, kFewestFiles);
  }
  for (const int resource : {RLIMIT_CPU, RLIMIT_FSIZE, RLIMIT_NPROC})
    raise_towards(resource, RLIM_INFINITY);
  constexpr unsigned kThreadsOfAJob = 10;
  try_threads(kThreadsOfAJob * jobs);
}

std::string limit_behind(const std::error_code& error) {
  if (error == std::errc::too_many_files_open)
    return "too many files are open; raise 'ulimit -n', or lower --jobs";
  if (error == std::errc::resource_unavailable_try_again)
    return "no more processes or threads can be started; raise 'ulimit -u', or lower --jobs";
  return "";
}

}  // namespace bindsan
