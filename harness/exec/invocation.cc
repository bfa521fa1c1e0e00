#include "harness/exec/invocation.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "harness/exec/aftermath.h"
#include "harness/exec/arguments.h"
#include "harness/exec/error_channel.h"
#include "harness/exec/fresh_memory.h"
#include "harness/exec/interception.h"
#include "harness/exec/refusal.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

using Until = Lifetime::Until;

void release_handle(Host& host, int entry);

// Gives up a handle that was released or consumed, with all that was borrowed from it.
void forget(Host& host, int entry) {
  host.ledger[entry].is_live = false;
  host.loans.end(Until::HandleReleased, entry);
  for (int dependent = 0; (dependent = host.ledger.dependent_of(entry)) != kNone;) {
    forget(host, dependent);
  }
}

void release_dependents(Host& host, int entry) {
  for (int dependent = 0; (dependent = host.ledger.dependent_of(entry)) != kNone;) {
    if (host.ledger[dependent].is_owned) {
      release_handle(host, dependent);
    } else {
      release_dependents(host, dependent);
      forget(host, dependent);
    }
  }
}

class Invocation {
 public:
  // `owner` is the index in host.run.calls of the call that answers for what this one allocates.
  Invocation(Host& host, const Call& call, int subject, int owner, CallTrace* trace)
      : host_(host),
        call_(call),
        function_(host.api.functions[call.function]),
        owner_(owner),
        trace_(trace),
        arguments_(host, function_.params),
        writer_(host, call.function, call.misuse, subject),
        reader_(host, call.function, call.results, trace),
        first_loan_(host.loans.size()) {}

  CallRecord perform() {
    if (prepare()) {
      if (call_.on_finalizer) {
        host_.position.finalized = call_.function;
        host_.finalizer.run_overlapping([this] { call_binding(); });
        // An object and its parent are one thing, which a host must not use from two threads.
        const auto has_parent = [&](int entry) { return host_.ledger[entry].parent != kNone; };
        if (call_.misuse || std::ranges::any_of(writer_.consumed(), has_parent))
          host_.finalizer.settle();
      } else {
        call_binding();
      }
      settle();
    }
    host_.loans.end(Until::Return, kNone, first_loan_);
    if (trace_ != nullptr) {
      trace_->outcome = record_.outcome;
      trace_->error = first_line(error_.view());
      trace_->allocations = record_.allocations;
    }
    return record_;
  }

  void ask_for_running_call() { answerable_ = host_.position.function; }

  const Results& results() const { return reader_.results(); }
  const ErrorText& error() const { return error_; }

 private:
  void* place_for(const Param& param, uint64_t& slot) {
    slot = 0;
    if (param.type.size <= sizeof slot) return &slot;
    return host_.loans.lend({.function = call_.function, .param = &param, .size = param.type.size});
  }

  bool prepare() {
    if (!host_.library.has(call_.function)) return false;
    const size_t count = function_.params.size();
    result_ = place_for(function_.result, slots_[count]);
    for (size_t i = 0; i < count; ++i) {
      places_[i] = arguments_[i].place = place_for(function_.params[i], slots_[i]);
      if (places_[i] == nullptr) return false;
    }
    if (result_ == nullptr || !writer_.write(arguments_, call_.args)) return false;
    // A misused handle would fail the queries, and the point is to pass it.
    const bool is_illegal = function_.precondition && !call_.misuse &&
                            evaluate(*function_.precondition, arguments_).value_or(0) == 0;
    if (is_illegal || host_.run.fault.has_value() != had_fault_) return false;
    for (const int entry : writer_.consumed()) release_dependents(host_, entry);
    return true;
  }

  void call_binding() {
    const bool is_release =
        function_.releases != kNone && !writer_.consumed().empty() && !call_.misuse;
    const int outer_release =
        std::exchange(host_.releasing, is_release ? writer_.consumed()[0] : kNone);
    const int outer_function = host_.position.function.exchange(answerable_);
    host_.position.calls_started.store(host_.position.calls_started + 1, std::memory_order_relaxed);

    const bool describes =
        trace_ != nullptr && host_.compares_results &&
        std::ranges::count(host_.api.handles, call_.function, &HandleType::read) > 0;
    if (describes) host_.runtime.describe_next_tensor();
    make_status(host_, arguments_);
    const Interception interception({.failing_allocation = call_.failing_allocation,
                                     .records_throw_stack = host_.is_diagnosing,
                                     .call = owner_});
    const bool has_returned = call_and_catch();
    const Interception as_host({});
    if (describes) trace_->data = host_.runtime.take_description();
    // None of a helper's is ever made to fail.
    record_.allocations = function_.is_helper ? 0 : interception.allocations();
    check_process(host_, call_.function);
    if (!check_gpu(host_, call_.function, interception, error_)) {
      record_.outcome = Outcome::Error;
    } else if (has_returned) {
      const bool failed = take_error(host_, call_.function, arguments_, result_, error_);
      record_.outcome = failed ? Outcome::Error : Outcome::Ok;
      if (failed && error_.view().empty()) error_.set(interception.thrown_message());
      if (failed && trace_ != nullptr && function_.result.type.kind == Kind::Int)
        trace_->code = load_integer(result_, function_.result.type);
    } else {
      record_.outcome = Outcome::Error;
      if (error_.view().empty()) error_.set(interception.thrown_message());
      accuse_of_escape(host_, answerable_, interception, error_.view());
    }
    host_.position.function = outer_function;
    host_.releasing = outer_release;
  }

  bool call_and_catch() {
    try {
      std::optional<Fault> refusal = RefusalTrap(host_.api, host_.binding, call_.function).run([&] {
        host_.library.call(call_.function, places_.data(), result_,
                           FreshMemory::prepare_for(function_));
      });
      if (!refusal) return true;
      const Interception as_host({});
      error_.set(refusal->summary);
      refusal->call = host_.position.call;
      if (!std::exchange(host_.run.is_abandoned, true)) host_.run.refusal = std::move(refusal);
      return false;
    } catch (const Interception::Boundary&) {
      return false;
    } catch (...) {
      return false;
    }
  }

  void settle() {
    const bool succeeded = record_.outcome == Outcome::Ok;
    host_.callbacks.settle_deleters(first_loan_, succeeded);
    // A call may hand back the very handle that it has consumed.
    for (const int entry : writer_.consumed()) {
      if (succeeded && function_.releases == kNone) host_.ledger[entry].is_owned = false;
    }
    if (succeeded) reader_.read_call(arguments_, result_);
    record_.listed_handles = reader_.listed_handles();
    for (const int entry : writer_.consumed()) {
      host_.ledger[entry].is_unfinished = false;
      if (!succeeded && !call_.misuse && function_.releases != kNone && !host_.run.is_abandoned) {
        host_.accuse(kinds::kBorrowedHandle, host_.ledger[entry].made_by,
                     "hands over a handle that {} refuses: {}", function_.name,
                     first_line(error_.view()));
      }
      // Whether a failing call has consumed the handle is not known, and a leak is the safe guess.
      if (!succeeded && !call_.misuse) host_.run.is_leak_excused = true;
      if (succeeded || !call_.misuse) forget(host_, entry);
    }
    for (int i = first_loan_; i < host_.loans.size(); ++i) {
      if (host_.loans[i].holder == kResult) host_.loans[i].holder = results().first_handle;
    }
    host_.loans.end(Until::HandleReleased, kNone, first_loan_);
  }

  Host& host_;
  const Call& call_;
  const Function& function_;
  // A fault in what the host asks so that it can make a call is laid on that call.
  int answerable_ = call_.function;
  int owner_;
  CallTrace* trace_;
  Record arguments_;
  ArgumentWriter writer_;
  ResultReader reader_;
  int first_loan_;
  bool had_fault_ = host_.run.fault.has_value();
  CallRecord record_{.function = call_.function};
  ErrorText error_;
  void* result_ = nullptr;
  std::array<uint64_t, kMostParams + 1> slots_;
  std::array<void*, kMostParams> places_;
};

void invoke_and_record(Host& host, const Call& call, int subject, CallTrace* trace) {
  using Clock = std::chrono::steady_clock;
  Run& run = host.run;
  const int index =
      subject == kNone ? host.position.call.load() : static_cast<int>(run.calls.size());
  if (subject != kNone) run.calls.emplace_back();
  const int outer_function = host.position.function.exchange(call.function);
  if (subject == kNone) host.position.latest.store(call.function, std::memory_order_relaxed);
  Runtime::operators().clear();

  const Clock::time_point start = Clock::now();
  ErrorText error;
  CallRecord record;
  bool gives_zero = false;
  if (host.operators) {
    record = host.operators->perform(call, trace, error);
  } else if (host.dotnet) {
    record = host.dotnet->perform(call, trace, error);
  } else {
    Invocation invocation(host, call, subject, index, trace);
    record = invocation.perform();
    error.set(invocation.error().view());
    gives_zero = invocation.results().first_integer == 0;
  }
  record.microseconds =
      std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - start).count() /
      slowness_of(host.api.device);
  run.calls[index] = record;
  host.position.function = outer_function;

  if (record.outcome == Outcome::Skipped || subject != kNone || call.failing_allocation > 0) return;
  if (host.api.functions[call.function].builtin != Builtin::None) return;
  if (record.outcome == Outcome::Error) {
    run.latest_error = {.function = call.function, .site = error.site(), .text = error};
    return;
  }
  run.features.push_back({.hash = hash_pair(call.function, 0), .call = index});
  // A library that has no instrumentation says in its first number whether it had anything to do.
  if (gives_zero) run.features.push_back({.hash = hash_pair(call.function, 2), .call = index});
  if (record.listed_handles > 0)
    run.features.push_back({.hash = hash_pair(call.function, 1), .call = index});
  for (const uint64_t name : Runtime::operators()) {
    run.features.push_back(
        {.is_operator = true, .hash = hash_pair(call.function, name), .call = index});
  }
}

// After all that depend on it.
void release_handle(Host& host, int entry) {
  invoke_and_record(host, {.function = host.api.handles[host.ledger[entry].handle].release}, entry,
                    nullptr);
  forget(host, entry);
}

}  // namespace

void invoke(Host& host, const Call& call) {
  invoke_and_record(
      host, call, kNone,
      host.is_diagnosing || host.compares_results ? &host.run.trace.emplace_back() : nullptr);
}

Results invoke_on(Host& host, int function, int entry, int owner) {
  const Call call{.function = function};
  Invocation invocation(host, call, entry, owner, nullptr);
  if (host.api.functions[function].single_results.empty() && host.position.function != kNone)
    invocation.ask_for_running_call();
  const bool probed = std::exchange(host.probes_error_thread, false);
  const Outcome outcome = invocation.perform().outcome;
  host.probes_error_thread = probed;
  return outcome == Outcome::Ok ? invocation.results() : Results();
}

int copy_handle(Host& host, int entry, int owner) {
  if (entry == kNone) return kNone;
  return invoke_on(host, host.api.handles[host.ledger[entry].handle].copy, entry, owner)
      .first_handle;
}

void release_all(Host& host, int first_entry, int first_loan) {
  // Destructors throw once the GPU is lost.
  if (host.operators && !host.has_lost_gpu) host.operators->release_all();
  if (host.dotnet) host.dotnet->end_program();
  for (int entry = 0;
       !host.has_lost_gpu && (entry = host.ledger.next_to_release(first_entry)) != kNone;) {
    release_handle(host, entry);
  }
  for (int entry = first_entry; entry < host.ledger.size(); ++entry) {
    if (host.ledger[entry].is_unfinished) host.run.is_leak_excused = true;
  }
  host.finalizer.settle();
  host.callbacks.retire(first_loan);
  host.loans.take_back(first_loan);
  host.ledger.truncate(first_entry);
}

}  // namespace bindsan
