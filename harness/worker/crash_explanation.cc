#include "harness/worker/crash_explanation.h"

#include "harness/exec/background.h"
#include "harness/exec/crash_context.h"
#include "harness/exec/interception.h"
#include "harness/exec/sanitizer.h"
#include "harness/worker/sanitizer_report.h"

namespace bindsan {

void explain_crashes(Executor& executor, std::function<void(const Fault&)> receive) {
  static std::function<void(const char*)> on_report;
  on_report = [&executor, receive = std::move(receive)](const char* text) {
    const Interception* call = Interception::current();
    const bool out_of_memory = call != nullptr && call->out_of_memory();
    const bool is_on_own_thread = is_background_thread();
    const Interception as_host({});
    const SanitizerReport report = parse_sanitizer_report(text).value_or(SanitizerReport());
    Fault fault =
        explain_crash(executor.host(), report.address, report.fault.kind, is_on_own_thread);
    if (family_of(report.fault.kind) == Family::DeadObject)
      fault.freed_handle_maker = executor.host().ledger.maker_of(report.block);
    fault.out_of_memory = fault.out_of_memory || out_of_memory;
    receive(fault);
  };
  sanitizer::on_report([](const char* text) { on_report(text); });
}

}  // namespace bindsan
