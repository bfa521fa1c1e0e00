#include "harness/exec/aftermath.h"

#include "harness/exec/crash_context.h"

namespace bindsan {

void check_process(Host& host, int function) {
  if (ProcessGuard::has_forked() && host.spoiler == kNone) host.spoiler = function;
  if (!host.process.has_lost_descriptors()) return;
  host.spoiler = host.accuse(kinds::kClosedDescriptor, function,
                             "closes file descriptors that belong to the host")
                     .function;
}

bool check_gpu(Host& host, int function, const Interception& interception, ErrorText& error) {
  const char* text = nullptr;
  const BindsanGpuState state = host.gpu.synchronize(text);
  if (state == BindsanGpuState::Sound) return true;
  error.set(text);
  if (std::exchange(host.has_lost_gpu, true)) return false;
  host.spoiler = function;
  if (state == BindsanGpuState::Faulted && !host.run.fault) {
    host.run.fault = describe_device_fault(host, text);
    host.run.fault->stacks = {interception.throw_stack()};
    host.run.fault->out_of_memory = interception.out_of_memory();
  }
  host.run.is_abandoned = true;
  return false;
}

}  // namespace bindsan
