#include "harness/exec/executor.h"

#include <sanitizer/allocator_interface.h>

#include <algorithm>

#include "harness/exec/host.h"
#include "harness/exec/invocation.h"

namespace bindsan {
namespace {

size_t memory_in_use() {
  return __sanitizer_get_current_allocated_bytes() + Runtime::storage().blocks_in_use();
}

std::string describe_overrun(uintptr_t address, const std::byte* block, size_t size) {
  const auto offset = static_cast<int64_t>(address - reinterpret_cast<uintptr_t>(block));
  return fmt::format("accesses byte {} of the {} bytes", offset, size);
}

void explain_loan(const Host& host, const Loan& loan, uintptr_t address, Fault& fault) {
  const std::string& name = loan.param->name;
  const std::string& user = host.name_of(fault.function);
  if (loan.has_ended) {
    const bool is_early = loan.until == Lifetime::Until::Deleter;
    fault.kind = is_early ? kinds::kUseAfterFree : kinds::kKeptArgument;
    fault.summary = fmt::format("{} uses the memory of argument '{}' after {}", user, name,
                                is_early ? "its deleter has run" : "the host was free to reuse it");
  } else {
    fault.kind = kinds::kBufferOverflow;
    fault.summary = fmt::format("{} {} of argument '{}'", user,
                                describe_overrun(address, loan.memory, loan.size), name);
    // The running call overruns a tensor that is sound, whoever made it.
    if (loan.is_verified) return;
  }
  fault.breaks_contract = loan.has_ended || loan.function != fault.function || loan.until != Lifetime::Until::Return;
  fault.function = loan.function;
}

}  // namespace

Executor::Executor(const Api& api, const std::string& library, const fs::path& scratch,
                   Position& position)
    : host_(std::make_unique<Host>(api, library, scratch, position)) {
  position.function = kNone;
}

Executor::~Executor() = default;

const Run& Executor::run(const Program& program, RunOptions options) {
  Host& host = *host_;
  Run& run = host.run;
  run.calls.assign(program.calls.size(), {});
  run.features.clear();
  run.trace.clear();
  run.fault.reset();
  run.is_abandoned = run.is_leak_excused = false;
  host.is_diagnosing = options.diagnoses;
  // Switching threads is slow, so only programs that ask for the second thread pay for it.
  host.probes_error_thread = std::ranges::any_of(program.calls, &Call::on_finalizer);
  host.loans.start_program(options.protects_pages);
  host.files.start_program();
  host.runtime.reset();

  const size_t memory_before = memory_in_use();
  for (size_t i = 0; i < program.calls.size() && !run.fault && !run.is_abandoned; ++i) {
    host.position.call = static_cast<int>(i);
    invoke(host, program.calls[i]);
  }
  host.position.call = kNone;
  host.probes_error_thread = false;
  for (int entry = 0; (entry = host.ledger.next_to_release()) != kNone;) release_handle(host, entry);
  host.callbacks.finish_program();
  host.loans.finish_program();
  host.ledger.clear();

  run.may_leak = !run.fault && !run.is_abandoned && !run.is_leak_excused &&
                 (memory_in_use() > memory_before || !host.callbacks.pending_deleters().empty());
  return run;
}

Fault Executor::explain_crash(uintptr_t address, const std::string& reported_kind) const {
  Host& host = *host_;
  // What follows a breach of contract is its consequence.
  if (host.run.fault) return *host.run.fault;
  Fault fault{.function = host.run.is_abandoned ? kNone : host.position.function.load(),
              .call = host.position.call};
  if (fault.function == kNone) return fault;

  if (const Loan* loan = host.loans.find(address)) {
    explain_loan(host, *loan, address, fault);
  } else if (const auto block = Runtime::storage().find(address)) {
    const bool is_inside = address - reinterpret_cast<uintptr_t>(block->bytes.data()) < block->bytes.size();
    fault.kind = block->is_free && is_inside ? kinds::kUseAfterFree : kinds::kBufferOverflow;
    fault.summary = block->is_free && is_inside
                        ? "the data of a tensor is used after it was freed"
                        : describe_overrun(address, block->bytes.data(), block->bytes.size()) + " of a tensor";
  } else if (reported_kind == kinds::kInvalidFree && host.releasing != kNone) {
    fault.kind = kinds::kBorrowedHandle;
    fault.summary = fmt::format("hands over a handle that is no allocation of its own, so {} cannot free it",
                                host.name_of(fault.function));
    fault.function = host.ledger[host.releasing].made_by;
    fault.breaks_contract = true;
  }
  return fault;
}

}  // namespace bindsan
