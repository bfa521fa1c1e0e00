#include "harness/watch/preload/session_link.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "harness/support/process.h"
#include "harness/watch/protocol.h"

namespace bindsan::watch {
namespace {

std::string_view map_plan(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const size_t size = lseek(file.number(), 0, SEEK_END);
  const void* bytes = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.number(), 0);
  return bytes == MAP_FAILED ? "" : std::string_view(static_cast<const char*>(bytes), size);
}

const SessionLink* make_link() {
  const char* folder = std::getenv(kFolderVariable);
  if (folder == nullptr) return nullptr;
  const std::string path = std::string(folder) + "/" + kMailboxFile;
  const Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  void* mailbox =
      mmap(nullptr, sizeof(Mailbox), PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
  if (mailbox == MAP_FAILED) return nullptr;
  // A copy, since servers write their title over the environment.
  static const SessionLink link{.folder = strdup(folder),
                                .mailbox_path = strdup(path.c_str()),
                                .early_plan = map_plan(std::string(folder) + "/" + kPlanFile),
                                .mailbox = static_cast<Mailbox*>(mailbox)};
  return &link;
}

[[gnu::constructor]] void link_early() {
  const int host_errno = errno;
  SessionLink::get();
  errno = host_errno;
}

}  // namespace

// Another library's constructor may call the binding before ours has run.
const SessionLink* SessionLink::get() {
  static const SessionLink* const link = make_link();
  return link;
}

std::string_view SessionLink::plan_for(const std::string& library) const {
  if (!early_plan.empty()) return early_plan;
  mailbox->post(encode(Notice{.library = library}), /*waits=*/true);
  return map_plan(std::string(folder) + "/" + kPlanFile);
}

}  // namespace bindsan::watch
