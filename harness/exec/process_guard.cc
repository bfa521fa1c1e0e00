#include "harness/exec/process_guard.h"

#include <fcntl.h>
#include <pthread.h>

#include <atomic>

namespace bindsan {
namespace {

enum class Lineage : uint8_t { Alone, Parent, Copy };
std::atomic<Lineage> lineage = Lineage::Alone;

}  // namespace

ProcessGuard::ProcessGuard()
    : canary_(copy_above(Descriptor(open("/", O_PATH)).number(), kFirstOwnDescriptor)) {
  pthread_atfork(nullptr, [] { lineage = Lineage::Parent; }, [] { lineage = Lineage::Copy; });
}

void ProcessGuard::adopt() { lineage = Lineage::Alone; }

bool ProcessGuard::has_forked() {
  if (lineage == Lineage::Copy) _exit(0);
  return lineage == Lineage::Parent;
}

bool ProcessGuard::has_lost_descriptors() const { return fcntl(canary_.number(), F_GETFD) < 0; }

}  // namespace bindsan
