#include "harness/exec/crash_context.h"

#include <algorithm>

namespace bindsan {
namespace {

std::string describe_overrun(uintptr_t address, const std::byte* block, size_t size) {
  const auto offset = static_cast<int64_t>(address - reinterpret_cast<uintptr_t>(block));
  return fmt::format("accesses byte {} of the {} bytes", offset, size);
}

void explain_loan(const Host& host, const Loan& loan, uintptr_t address, Fault& fault) {
  const std::string& name = loan.param->name;
  fault.memory = Memory::Argument;
  fault.detail = name;
  if (loan.has_ended) {
    const bool is_early = loan.until == Lifetime::Until::Deleter;
    fault.kind = is_early ? kinds::kUseAfterFree : kinds::kKeptArgument;
    fault.summary =
        fmt::format("{} uses the memory of argument '{}' after {}", host.name_of(fault.function),
                    name, is_early ? "its deleter has run" : "the host was free to reuse it");
  } else {
    fault.kind = kinds::kBufferOverflow;
    fault.summary =
        fmt::format("{} of argument '{}'", describe_overrun(address, loan.memory, loan.size), name);
    if (loan.function == fault.function) {
      // The runtime knows of a tensor's data only what the binding has told it.
      fault.breaks_contract = loan.until == Lifetime::Until::Deleter;
      return;
    }
    fault.summary = fmt::format("{} {} of {}", host.name_of(fault.function), fault.summary,
                                host.name_of(loan.function));
    // With a read function, triage can find out whether the tensor was made too large for it.
    if (std::ranges::any_of(host.api.handles, [](const HandleType& h) { return h.read != kNone; }))
      return;
  }
  fault.function = loan.function;
  fault.breaks_contract = true;
}

void explain_storage(const GuardedPool::Block& block, uintptr_t address, Fault& fault) {
  fault.memory = Memory::Tensor;
  const bool is_inside =
      address - reinterpret_cast<uintptr_t>(block.bytes.data()) < block.bytes.size();
  if (block.is_free && is_inside) {
    fault.kind = kinds::kUseAfterFree;
    fault.summary = "the data of a tensor is used after it was freed";
  } else {
    fault.kind = kinds::kBufferOverflow;
    fault.summary =
        describe_overrun(address, block.bytes.data(), block.bytes.size()) + " of a tensor";
  }
}

// A tensor that cannot even be read was damaged by the call that last had it.
void blame_last_writer(const Host& host, const Loan* loan, Fault& fault) {
  const List<Call>& calls = host.program->calls;
  const auto is_read = [&](const Call& call) {
    return std::ranges::count(host.api.handles, call.function, &HandleType::read) > 0;
  };
  if (fault.call == kNone || !is_read(calls[fault.call]) || calls[fault.call].misuse) return;
  const int variable = variables_of(host.api, calls[fault.call]).back();
  for (int i = fault.call - 1; i >= 0; --i) {
    const List<int> variables = variables_of(host.api, calls[i]);
    if (std::ranges::count(variables, variable) == 0) continue;
    if (is_read(calls[i])) return;
    const bool failed = host.run.calls[i].outcome == Outcome::Error;
    fault.kind = failed ? kinds::kCorruptTensorOnError : kinds::kCorruptTensor;
    fault.function = calls[i].function;
    fault.detail.clear();
    fault.breaks_contract = loan != nullptr && loan->function == fault.function;
    fault.summary = fmt::format("{} a tensor whose elements lie outside its memory",
                                failed ? "fails, and leaves" : "gives");
    return;
  }
}

}  // namespace

Fault describe_device_fault(const Host& host, const char* error) {
  return {.kind = kinds::kDeviceFault,
          .function = host.position.function,
          .summary = fmt::format("a kernel faults: {}", error),
          .call = host.position.call,
          .memory = Memory::Device};
}

Fault explain_crash(Host& host, uintptr_t address, const std::string& reported_kind,
                    bool is_on_own_thread) {
  // What follows a breach of contract is its consequence.
  const bool is_in_background = is_on_own_thread || host.position.function == kNone;
  if (host.run.fault && !is_in_background) return *host.run.fault;
  if (host.run.is_abandoned) return {};
  Fault fault{.function = is_in_background ? host.position.latest : host.position.function,
              .call = is_in_background ? kNone : host.position.call.load(),
              .is_in_background = is_in_background};

  if (reported_kind == kinds::kAbort) {
    // A destructor that finds the GPU lost throws, which ends the process.
    const char* error = nullptr;
    const BindsanGpuState state = host.gpu.synchronize(error);
    if (state == BindsanGpuState::Faulted) return describe_device_fault(host, error);
    if (state == BindsanGpuState::Asserted) return {};
  }
  if (Gpu::owns(address) || host.runtime.hides(address)) {
    fault.kind = kinds::kDevicePointerOnHost;
    fault.summary = "the memory of a CUDA device is used as if it were the host's";
    fault.memory = Memory::Device;
    return fault;
  }

  if (host.dotnet && host.dotnet->explain(address, fault)) return fault;
  const Loan* loan = host.loans.find(address);
  if (loan != nullptr) {
    explain_loan(host, *loan, address, fault);
  } else if (const auto block = Runtime::storage().find(address)) {
    explain_storage(*block, address, fault);
  } else if (reported_kind == kinds::kInvalidFree && host.releasing != kNone) {
    fault.kind = kinds::kBorrowedHandle;
    fault.summary =
        fmt::format("hands over a handle that is no allocation of its own, so {} cannot free it",
                    host.name_of(fault.function));
    fault.function = host.ledger[host.releasing].made_by;
    fault.breaks_contract = true;
  }
  if (fault.breaks_contract) fault.is_in_background = false;
  if (!fault.breaks_contract && is_stray_access(fault.kind.empty() ? reported_kind : fault.kind)) {
    blame_last_writer(host, loan, fault);
  }
  return fault;
}

}  // namespace bindsan
