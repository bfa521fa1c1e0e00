#include "harness/exec/leak_probe.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include "harness/exec/allocation_log.h"
#include "harness/exec/background.h"
#include "harness/exec/host.h"
#include "harness/exec/interception.h"
#include "harness/exec/sanitizer.h"
#include "harness/exec/survivors.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

constexpr int kFirstRound = 1;
constexpr int kLastRound = 2;
constexpr size_t kMostStacks = 32;

// Quick programs get all their rounds, and slow ones enough for the commoner sizes of cache.
bool has_time(int rounds, std::chrono::steady_clock::duration spent) {
  using namespace std::chrono_literals;
  constexpr int kEnoughIfSlow = 4200;
  return spent < (rounds < kEnoughIfSlow ? 750ms : 250ms);
}

// The loader keeps what it has allocated for a thread along with that thread's stack, for the next.
// Nor is what the .NET runtime allocates for itself the binding's.
bool is_loaders(const Stack& stack) {
  const auto caller =
      std::ranges::find_if(stack.frames, [](const Frame& f) { return !f.module.empty(); });
  return caller != stack.frames.end() &&
         mentions_any(caller->module, {"/ld-linux", "/libcoreclr.so", "/libclrjit.so"});
}

struct Survivors {
  size_t first_round_bytes = 0;
  size_t device_bytes = 0;  // Among those.
  bool has_last_round = false;
  std::vector<Stack> stacks;  // Of the first round.
  size_t latest = 0;          // The order of the newest.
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
      .stacks = survivors.stacks,
      .call = std::cmp_less(call, program_calls) ? call : kNone,
      .memory = is_on_device ? Memory::Device : Memory::Other,
      .leaked_bytes = survivors.first_round_bytes};
  return fault;
}

std::map<int, Survivors> survivors_by_call(
    const std::unordered_map<const void*, AllocationLog::Allocation>& alive) {
  // In order, so that the stacks of a finding do not depend on addresses.
  std::map<size_t, const void*> in_order;
  for (const auto& [memory, allocation] : alive) in_order[allocation.order] = memory;
  std::map<int, Survivors> by_call;
  std::set<std::pair<int, std::vector<void*>>> known_stacks;
  for (const auto& [order, memory] : in_order) {
    const AllocationLog::Allocation& allocation = alive.at(memory);
    Survivors& survivors = by_call[allocation.call];
    survivors.latest = order;
    survivors.has_last_round = survivors.has_last_round || allocation.round == kLastRound;
    if (allocation.round != kFirstRound) continue;
    const bool is_on_device = !allocation.stack.empty();
    const std::vector<void*> frames =
        is_on_device ? allocation.stack : sanitizer::allocation_stack(memory);
    Stack stack = make_stack("allocated", frames);
    if (is_loaders(stack)) continue;
    survivors.first_round_bytes += allocation.size;
    if (is_on_device) survivors.device_bytes += allocation.size;
    if (survivors.stacks.size() < kMostStacks &&
        known_stacks.emplace(allocation.call, frames).second) {
      survivors.stacks.insert(is_on_device ? survivors.stacks.begin() : survivors.stacks.end(),
                              std::move(stack));
    }
  }
  return by_call;
}

std::optional<Fault> probe(Executor& executor, const Program& program, int rounds_between) {
  const Run& run = executor.run(program, {.is_thorough = false});
  if (!run.may_leak) return run.fault;

  AllocationLog log;
  const auto run_round = [&](int round) {
    log.set_round(round);
    executor.run(program, {.is_thorough = false, .collects = round != 0});
    log.set_round(0);
  };
  const bool had_stacks = sanitizer::record_heap_stacks(true);
  run_round(kFirstRound);
  sanitizer::record_heap_stacks(had_stacks);
  const std::vector<Callbacks::Pending> deleters = executor.host().callbacks.pending_deleters();
  const auto is_missed = [](const Callbacks::Pending& deleter) { return !*deleter.has_run; };
  const auto is_cleared = [&] {
    return log.is_empty() && std::ranges::none_of(deleters, is_missed);
  };
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < rounds_between && !is_cleared() && !run.fault && !executor.is_spent() &&
                  has_time(i, std::chrono::steady_clock::now() - start);
       ++i) {
    run_round(0);
  }
  if (!run.fault) run_round(kLastRound);
  if (run.fault) return run.fault;
  // A thread that is still at work may yet free what it was given.
  if (rounds_between > 1 && !is_cleared()) wait_for_background_work(std::chrono::seconds(1));

  const auto alive = log.take();
  std::map<int, Survivors> by_call = survivors_by_call(alive);
  std::erase_if(by_call, [&](const auto& entry) {
    const auto& [call, survivors] = entry;
    return survivors.first_round_bytes == 0 || !survivors.has_last_round ||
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
  const auto missed = std::ranges::find_if(deleters, is_missed);
  if (missed == deleters.end()) return std::nullopt;
  return Fault{.kind = kinds::kDeleterMissed,
               .function = missed->function,
               .summary = "its deleter never runs, although all handles are released",
               .breaks_contract = true};
}

}  // namespace

std::optional<Fault> find_leak(Executor& executor, const Program& program, int rounds_between) {
  if (!fails_an_allocation(program)) return probe(executor, program, rounds_between);
  // Once a leak makes a table grow, that growth would be the allocation that fails.
  std::optional<Fault> fault = probe(executor, program, 1);
  if (!fault || fault->out_of_memory || !is_leak(fault->kind) || rounds_between == 1) return fault;
  // One round cannot tell another call's leak from its cache or its thread.
  Program plain = program;
  for (Call& call : plain.calls) call.failing_allocation = 0;
  return probe(executor, plain, 1) ? probe(executor, plain, rounds_between) : fault;
}

}  // namespace bindsan
