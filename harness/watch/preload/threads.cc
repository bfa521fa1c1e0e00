#include "harness/watch/preload/threads.h"

#include <fcntl.h>

#include <array>
#include <filesystem>

#include "harness/support/process.h"

namespace bindsan::watch {

ThreadStatus thread_status(pid_t thread) {
  const std::string path = "/proc/self/task/" + std::to_string(thread) + "/stat";
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 64> buffer{};
  std::ignore = read(file.number(), buffer.data(), buffer.size() - 1);
  // "ID (NAME) STATE ..."
  const std::string_view text = buffer.data();
  const size_t begin = text.find('(');
  const size_t end = text.rfind(") ");
  if (begin == std::string_view::npos || end == std::string_view::npos) return {};
  return {.name = std::string(text.substr(begin + 1, end - begin - 1)),
          .is_asleep = text.substr(end).starts_with(") S")};
}

std::vector<pid_t> all_threads() {
  std::vector<pid_t> threads;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task", ignored))
    threads.push_back(std::stoi(entry.path().filename()));
  return threads;
}

}  // namespace bindsan::watch
