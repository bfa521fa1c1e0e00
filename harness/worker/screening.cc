#include "harness/worker/screening.h"

#include <algorithm>

#include "harness/exec/host.h"
#include "harness/exec/leak_probe.h"

namespace bindsan {
namespace {

class Screen {
 public:
  Screen(const Api& api, Executor& executor, Mailbox& mailbox)
      : api_(api), executor_(executor), mailbox_(mailbox) {}

  bool passes(std::string_view text, std::string_view with_reads) {
    const Program program = parse_program(api_, text);
    // These come first, and so fill the caches that would look like a leak.
    if (!with_reads.empty() && !ignores_unset_memory(parse_program(api_, with_reads))) return false;
    if (!finishes(program, {})) return false;
    const std::string calls(reinterpret_cast<const char*>(run_.calls.data()),
                            run_.calls.size() * sizeof(CallRecord));
    if (run_.may_leak) fault = find_leak(executor_, program, kConfirmingLeakRounds);
    if (!fault) mailbox_.screened_calls.append(calls);
    return !fault;
  }

  std::optional<Fault> fault;

 private:
  bool finishes(const Program& program, const RunOptions& options) {
    mailbox_.set_program(api_, program);
    fault = executor_.run(program, options).fault;
    return !fault && !run_.refusal && !executor_.is_spent();
  }

  bool ignores_unset_memory(const Program& program) {
    if (!finishes(program, {.is_thorough = false, .fill = Fill()})) return false;
    std::vector<std::string> usual;
    std::ranges::transform(run_.trace, std::back_inserter(usual), format_result);
    return finishes(program,
                    {.is_thorough = false,
                     .fill = Fill{.altered_allocations = UINT32_MAX, .alters_stack = true}}) &&
           std::ranges::equal(usual, run_.trace, {}, {}, format_result);
  }

  const Api& api_;
  Executor& executor_;
  Mailbox& mailbox_;
  const Run& run_ = executor_.host().run;
};

}  // namespace

Reply screen(const Api& api, Executor& executor, Mailbox& mailbox, const Task& task) {
  Screen screen(api, executor, mailbox);
  for (const auto& [text, with_reads] : task.programs) {
    if (!screen.passes(text, with_reads)) break;
    ++mailbox.screened;
  }
  return {.fault = screen.fault};
}

}  // namespace bindsan
