// What the kernel says of this process's threads.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace bindsan::watch {

struct ThreadStatus {
  std::string name;
  bool is_asleep = true;  // Not if it only waits for a core or a disk.
};

ThreadStatus thread_status(pid_t thread);
std::vector<pid_t> all_threads();

}  // namespace bindsan::watch
