#include "harness/support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "harness/support/error.h"

namespace bindsan {
namespace {

size_t size_of(int descriptor) {
  struct stat status{};
  check_system_call(fstat(descriptor, &status), "fstat");
  return status.st_size;
}

std::string read_at(int descriptor, size_t offset, size_t size) {
  std::string content(size, '\0');
  content.resize(check_system_call(pread(descriptor, content.data(), size, offset), "pread"));
  return content;
}

}  // namespace

Descriptor copy_above(int descriptor, int lowest) {
  return Descriptor(check_system_call(fcntl(descriptor, F_DUPFD_CLOEXEC, lowest), "fcntl"));
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::vector<std::string>& overrides) {
  std::vector<std::string> environment = overrides;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('=') + 1);
    if (std::ranges::none_of(overrides, [&](const auto& own) { return own.starts_with(name); })) {
      environment.emplace_back(text);
    }
  }
  return environment;
}

std::pair<Descriptor, Descriptor> make_socket_pair(int type) {
  std::array<int, 2> ends{};
  check_system_call(socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Descriptor make_memory_file(size_t size) {
  // Past it, the process would die of a signal.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
    throw InputError("'ulimit -f' allows files of {} KiB, and bindsan shares memory in one of {}",
                     limit.rlim_cur >> 10, (size >> 10) + 1);
  }
  Descriptor file(check_system_call(memfd_create("bindsan", MFD_CLOEXEC), "memfd_create"));
  check_system_call(ftruncate(file.number(), static_cast<off_t>(size)), "ftruncate");
  return file;
}

std::string read_descriptor(int descriptor, size_t limit) {
  return read_at(descriptor, 0, std::min(size_of(descriptor), limit));
}

std::string read_end(int descriptor, size_t limit) {
  const size_t size = size_of(descriptor);
  return read_at(descriptor, size - std::min(size, limit), std::min(size, limit));
}

Process::Process(const Command& command) {
  const int count = static_cast<int>(command.descriptors.size());
  // Copies above the child's range, so that placing one descriptor cannot overwrite another.
  std::vector<Descriptor> copies;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int target = 0; target < count; ++target) {
    if (const int source = command.descriptors[target]; source < 0) {
      posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
    } else {
      copies.push_back(copy_above(source, count));
      posix_spawn_file_actions_adddup2(&actions, copies.back().number(), target);
    }
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> environment = environment_with(command.environment);
  const int error = posix_spawn(&id_, arguments.front().c_str(), &actions, &attributes,
                                c_strings(arguments).data(), c_strings(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot run " + arguments.front());
  }
}

Process::~Process() {
  if (id_ < 0) return;
  kill(-id_, SIGKILL);
  wait();
}

int Process::wait() {
  int status = 0;
  while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  id_ = -1;
  return status;
}

CommandResult run_command(std::vector<std::string> arguments) {
  const Descriptor output = make_memory_file();
  const Descriptor errors = make_memory_file();
  const int status = Process({.arguments = std::move(arguments),
                              .descriptors = {-1, output.number(), errors.number()}})
                         .wait();
  return {.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .output = read_descriptor(output.number()),
          .errors = read_descriptor(errors.number())};
}

}  // namespace bindsan
