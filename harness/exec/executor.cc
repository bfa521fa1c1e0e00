#include "harness/exec/executor.h"

#include <algorithm>

#include "harness/exec/fresh_memory.h"
#include "harness/exec/host.h"
#include "harness/exec/invocation.h"
#include "harness/exec/sanitizer.h"

namespace bindsan {
namespace {

constexpr size_t kMostLeakedBytes = size_t{128} << 20;

size_t blocks_in_use() { return Runtime::storage().blocks_in_use() + Gpu::blocks_in_use(); }

size_t memory_in_use() { return sanitizer::allocated_bytes() + blocks_in_use(); }

}  // namespace

Executor::Executor(const Api& api, const std::string& library, const fs::path& scratch,
                   Position& position)
    : host_(std::make_unique<Host>(api, library, scratch, position)) {
  position.function = kNone;
  first_memory_ = memory_in_use();
}

Executor::~Executor() = default;

bool Executor::is_spent() const {
  constexpr size_t kMostLeakedBlocks = 1024;
  return host_->spoiler != kNone || Gpu::is_half_full() ||
         blocks_in_use() + host_->loans.blocks_in_use() > kMostLeakedBlocks ||
         latest_memory_ > first_memory_ + kMostLeakedBytes;
}

const Run& Executor::run(const Program& program, RunOptions options) {
  Host& host = *host_;
  Run& run = host.run;
  run.calls.assign(program.calls.size(), {});
  run.features.clear();
  run.trace.clear();
  run.latest_error.function = kNone;
  run.fault.reset();
  run.refusal.reset();
  run.is_abandoned = run.is_leak_excused = false;
  host.program = &program;
  host.is_diagnosing = options.diagnoses;
  host.compares_results = options.fill.has_value();
  std::optional<FreshMemory> fresh_memory;
  if (options.fill) fresh_memory.emplace(*options.fill, run.filled);
  // Switching threads is slow, so only programs that ask for the second thread pay for it.
  host.probes_error_thread =
      options.is_thorough && std::ranges::any_of(program.calls, &Call::on_finalizer);
  host.loans.start_program(options.is_thorough);
  host.files.start_program();
  host.runtime.reset();
  if (host.dotnet) host.dotnet->start_program(options.collects);

  const size_t memory_before = memory_in_use();
  for (size_t i = 0; i < program.calls.size() && !run.fault && !run.is_abandoned; ++i) {
    host.position.call = static_cast<int>(i);
    host.is_misusing = program.calls[i].misuse;
    invoke(host, program.calls[i]);
  }
  host.position.call = kNone;
  host.probes_error_thread = host.is_misusing = false;
  release_all(host, 0, 0);

  if (run.refusal && !options.outlives_refusal && host.spoiler == kNone)
    host.spoiler = run.refusal->function;
  latest_memory_ = memory_in_use();
  // A cache that is filled in one go would cost every process after its first use.
  if (latest_memory_ > memory_before + kMostLeakedBytes && !std::exchange(has_warmed_up_, true))
    first_memory_ = latest_memory_;
  run.may_leak = !run.fault && !run.is_abandoned && !run.is_leak_excused && host.spoiler == kNone &&
                 (latest_memory_ > memory_before || !host.callbacks.pending_deleters().empty());
  return run;
}

}  // namespace bindsan
