#include "harness/exec/leak_probe.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <ranges>

#include "harness/exec/allocation_log.h"
#include "harness/exec/host.h"
#include "harness/exec/interception.h"
#include "harness/exec/sanitizer.h"
#include "harness/exec/survivors.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

constexpr int kFirstRound = 1;
constexpr int kLastRound = 2;
constexpr auto kLongestProbe = std::chrono::milliseconds(250);
constexpr size_t kMostStacks = 16;

struct Survivors {
  size_t first_round_bytes = 0;
  size_t device_bytes = 0;  // Among those.
  std::vector<const void*> last_round;
  std::vector<void*> device_stack;
  size_t latest = 0;  // The order of the newest.
};

Fault describe_leak(const Run& run, int call, const Survivors& survivors, size_t program_calls) {
  const bool failed = run.calls[call].outcome == Outcome::Error;
  const bool is_on_device = survivors.device_bytes > 0;
  Fault fault{
      .kind = failed ? kinds::kLeakOnError : kinds::kLeak,
      .function = run.calls[call].function,
      .summary = fmt::format(
          "each call that {} leaves {}{} behind, after all handles are released",
          failed ? "fails" : "succeeds",
          counted(is_on_device ? survivors.device_bytes : survivors.first_round_bytes, "byte"),
          is_on_device ? " of device memory" : ""),
      .call = std::cmp_less(call, program_calls) ? call : kNone,
      .memory = is_on_device ? Memory::Device : Memory::Other};
  if (is_on_device) fault.stacks.push_back(make_stack("allocated", survivors.device_stack));
  for (const void* memory : survivors.last_round | std::views::take(kMostStacks)) {
    fault.stacks.push_back(make_stack("allocated", sanitizer::allocation_stack(memory)));
  }
  return fault;
}

}  // namespace

std::optional<Fault> find_leak(Executor& executor, const Program& program, int rounds_between) {
  const RunOptions options{.is_thorough = false};
  const Run& run = executor.run(program, options);
  if (!run.may_leak) return run.fault;

  // Once a leak makes a table grow, that growth would be the allocation that fails.
  if (fails_an_allocation(program)) rounds_between = 1;
  AllocationLog log;
  const auto run_round = [&](int round) {
    log.set_round(round);
    executor.run(program, options);
    log.set_round(0);
  };
  run_round(kFirstRound);
  const std::vector<Callbacks::Pending> deleters = executor.host().callbacks.pending_deleters();
  const auto deadline = std::chrono::steady_clock::now() + kLongestProbe;
  for (int i = 0;
       i < rounds_between && std::chrono::steady_clock::now() < deadline && !executor.is_spent();
       ++i) {
    run_round(0);
  }
  run_round(kLastRound);
  if (run.fault) return run.fault;

  std::map<int, Survivors> by_call;
  const auto alive = log.take();
  // In order, so that the stacks of a finding do not depend on addresses.
  std::vector<std::pair<const void*, AllocationLog::Allocation>> in_order(alive.begin(),
                                                                          alive.end());
  std::ranges::sort(in_order, {}, [](const auto& block) { return block.second.order; });
  for (const auto& [memory, allocation] : in_order) {
    Survivors& survivors = by_call[allocation.call];
    if (allocation.round == kFirstRound) survivors.first_round_bytes += allocation.size;
    if (allocation.round == kFirstRound && !allocation.stack.empty()) {
      survivors.device_bytes += allocation.size;
      survivors.device_stack = allocation.stack;
    }
    if (allocation.round == kLastRound) survivors.last_round.push_back(memory);
    survivors.latest = allocation.order;
  }

  std::erase_if(by_call, [&](const auto& entry) {
    const auto& [call, survivors] = entry;
    return survivors.first_round_bytes == 0 || survivors.last_round.empty() ||
           call >= std::ssize(run.calls);
  });
  if (!by_call.empty()) {
    // What leaks holds on to the objects that it was made from, and to those that were put in it.
    const std::set<int> losers = calls_with_lost_blocks(alive, kLastRound);
    const auto& [call, survivors] = *std::ranges::max_element(by_call, {}, [&](const auto& entry) {
      return std::pair(losers.contains(entry.first), entry.second.latest);
    });
    Fault fault = describe_leak(run, call, survivors, program.calls.size());
    fault.out_of_memory = fault.call != kNone && program.calls[call].failing_allocation > 0;
    return fault;
  }
  const auto missed = std::ranges::find_if(deleters, [](const auto& d) { return !*d.has_run; });
  if (missed == deleters.end()) return std::nullopt;
  return Fault{.kind = kinds::kDeleterMissed,
               .function = missed->function,
               .summary = "its deleter never runs, although all handles are released",
               .breaks_contract = true};
}

}  // namespace bindsan
