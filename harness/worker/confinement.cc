#include "harness/worker/confinement.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

#include "harness/support/error.h"
#include "harness/support/process.h"

namespace bindsan {
namespace {

// From linux/landlock.h, which the toolchain has only in its first version.
constexpr long kCreateRuleset = 444;
constexpr long kAddRule = 445;
constexpr long kRestrictSelf = 446;
constexpr uint64_t kWriteFile = 1 << 1;
constexpr uint64_t kRemoveAndMake = 0x1ff0;
constexpr uint64_t kMoveSinceVersion2 = 1 << 13;
constexpr uint64_t kTruncateSinceVersion3 = 1 << 14;
constexpr uint64_t kSignalsSinceVersion6 = 1 << 1;

struct Ruleset {
  uint64_t file_access = 0;
  uint64_t network_access = 0;
  uint64_t scopes = 0;
};

struct [[gnu::packed]] PathRule {
  uint64_t access;
  int32_t descriptor;
};

long landlock_version() { return syscall(kCreateRuleset, nullptr, 0, 1); }

void allow(const Descriptor& ruleset, const fs::path& path, uint64_t access) {
  const Descriptor place(open(path.c_str(), O_PATH | O_CLOEXEC));
  const PathRule rule{.access = access, .descriptor = place.number()};
  if (place.number() >= 0) {
    check_system_call(syscall(kAddRule, ruleset.number(), 1, &rule, 0), "landlock_add_rule");
  }
}

// Landlock knows only TCP, and only on new kernels. With no socket, there is nothing to connect.
void forbid_sockets(bool allows_local) {
  constexpr uint32_t kIoUringSetup = 425;  // A ring can make sockets too.
  constexpr uint32_t kFirstX32Call = 0x40000000;
  constexpr uint32_t kRefuse = SECCOMP_RET_ERRNO | EACCES;
  auto instructions = std::to_array<sock_filter>({
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 0, 7),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, kFirstX32Call, 5, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kIoUringSetup, 4, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 4),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_UNIX, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, allows_local ? SECCOMP_RET_ALLOW : kRefuse),
      BPF_STMT(BPF_RET | BPF_K, kRefuse),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  });
  const sock_fprog filter{.len = instructions.size(), .filter = instructions.data()};
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
    throw InputError("this kernel has no seccomp, so calls cannot be kept off the network: {}",
                     std::generic_category().message(errno));
  }
}

}  // namespace

bool can_confine() { return landlock_version() > 0; }

void confine_to(const std::vector<fs::path>& folders, Device device) {
  check_system_call(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl");
  // A GPU's driver talks to its own daemons.
  forbid_sockets(/*allows_local=*/is_gpu(device));
  const long version = landlock_version();
  if (version <= 0) return;
  const uint64_t write = kWriteFile | (version >= 3 ? kTruncateSinceVersion3 : 0);
  const Ruleset handled{
      .file_access = write | kRemoveAndMake | (version >= 2 ? kMoveSinceVersion2 : 0),
      .scopes = version >= 6 ? kSignalsSinceVersion6 : 0};
  const Descriptor ruleset(check_system_call(syscall(kCreateRuleset, &handled, sizeof handled, 0),
                                             "landlock_create_ruleset"));
  for (const fs::path& folder : folders) allow(ruleset, folder, handled.file_access);
  for (const char* file : {"/dev/null", "/dev/zero", "/dev/full"}) allow(ruleset, file, write);
  if (device == Device::CudaSanitizer) allow(ruleset, "/dev/shm", handled.file_access);
  if (is_gpu(device)) {
    allow(ruleset, "/proc", write);  // The driver names its threads there.
    for (const fs::directory_entry& file : fs::directory_iterator("/dev")) {
      if (file.path().filename().string().starts_with("nvidia")) allow(ruleset, file, write);
    }
  }
  check_system_call(syscall(kRestrictSelf, ruleset.number(), 0), "landlock_restrict_self");
}

void limit_disk_use() {
  constexpr rlim_t kLargestFile = rlim_t{64} << 20;
  const rlimit file_size{.rlim_cur = kLargestFile, .rlim_max = kLargestFile};
  const rlimit no_core{};
  setrlimit(RLIMIT_FSIZE, &file_size);
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace bindsan
