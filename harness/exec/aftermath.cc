#include "harness/exec/aftermath.h"

#include <algorithm>

#include "harness/exec/crash_context.h"
#include "harness/support/text.h"

namespace bindsan {

int answerable_for(const Host& host, const Call& call) {
  const Api& api = host.api;
  const Builtin builtin = api.functions[call.function].builtin;
  if (builtin == Builtin::None || builtin == Builtin::Tensor) return call.function;
  for (int i = host.position.call - 1; i >= 0; --i) {
    const Call& earlier = host.program->calls[i];
    if (api.functions[earlier.function].builtin == Builtin::None &&
        std::ranges::count(variables_of(api, earlier), call.args.front().variable()) > 0)
      return earlier.function;
  }
  return call.function;
}

void accuse_of_escape(Host& host, int function, const Interception& interception,
                      std::string_view message) {
  if (host.run.fault || host.run.is_abandoned) return;
  const std::type_info* type = interception.thrown_type();
  const std::string name = type != nullptr ? demangle(type->name()) : "an exception";
  Fault& fault = host.accuse(kinds::kExceptionEscape, function,
                             "{} crosses the C boundary, which ends the host process: {}", name,
                             first_line(message));
  fault.detail = name;
  for (const std::type_info* handler : interception.passed_handlers())
    fault.handlers.push_back(demangle(handler->name()));
  fault.stacks = {interception.throw_stack()};
  fault.out_of_memory = interception.out_of_memory();
}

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
