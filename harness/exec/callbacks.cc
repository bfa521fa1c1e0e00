#include "harness/exec/callbacks.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "harness/exec/arguments.h"
#include "harness/exec/host.h"
#include "harness/exec/interception.h"
#include "harness/exec/invocation.h"

namespace bindsan {
namespace {

// For a callback that cannot do what a correct host would. Nothing that follows is the binding's
// fault.
[[noreturn]] void abandon_program(Host& host) {
  host.run.is_abandoned = true;
  throw std::runtime_error("the host abandons the program");
}

}  // namespace

Callbacks::~Callbacks() {
  for (const Registration& registration : registrations_) ffi_closure_free(registration.closure);
}

void* Callbacks::make(const Type& type, int loan, int captured) {
  if (spare_.empty()) {
    Registration& added = registrations_.emplace_back(Registration{.owner = this});
    added.closure = static_cast<ffi_closure*>(ffi_closure_alloc(sizeof(ffi_closure), &added.code));
    if (added.closure == nullptr) throw std::runtime_error("libffi cannot make a closure");
    spare_.push_back(&added);
  }
  Registration& registration = *active_.emplace_back(spare_.back());
  spare_.pop_back();
  registration.type = &type;
  registration.loan = loan;
  registration.call = host_.position.call;
  registration.captured = captured;
  registration.is_due = registration.has_run = false;
  registration.arrays.clear();
  ffi_prep_closure_loc(registration.closure, host_.library.callback_interface(type), dispatch,
                       &registration, registration.code);
  return registration.code;
}

std::span<const Callbacks::Array> Callbacks::arrays_of(int loan) const {
  return (*std::ranges::find(active_, loan, &Registration::loan))->arrays;
}

void Callbacks::settle_deleters(int first_loan, bool succeeded) {
  for (Registration* registration : active_) {
    const Type& type = *registration->type;
    if (registration->loan < first_loan || type.callback != CallbackKind::Deleter) continue;
    registration->is_due = succeeded || type.on_error == DeleterOnError::Runs;
    if (!succeeded && type.on_error == DeleterOnError::Never && registration->has_run) {
      const Loan& loan = host_.loans[registration->loan];
      host_.accuse(
          kinds::kDeleterRepeated, loan.function, *loan.param,
          "fails and runs its deleter '{}', although the host then frees the memory itself",
          loan.param->name);
    }
  }
}

void Callbacks::retire(int first_loan) {
  pending_.clear();
  for (Registration* registration : active_) {
    if (registration->loan < first_loan) continue;
    if (registration->is_due && !registration->has_run) {
      // A cache may still hold it, so it is never reused.
      pending_.push_back({.function = host_.loans[registration->loan].function,
                          .has_run = &registration->has_run});
    } else {
      spare_.push_back(registration);
      // A failed call that has not run its deleter never took the memory.
      host_.loans.end(Lifetime::Until::Deleter, registration->loan);
    }
    registration->loan = kNone;
  }
  std::erase_if(active_,
                [](const Registration* registration) { return registration->loan == kNone; });
}

void Callbacks::dispatch(ffi_cif* interface, void* result, void** arguments, void* registration) {
  const bool is_host_thread = Interception::current() != nullptr;
  const Interception as_host({});
  auto& called = *static_cast<Registration*>(registration);
  Callbacks& self = *called.owner;
  if (interface->rtype != &ffi_type_void) std::memset(result, 0, sizeof(ffi_arg));
  // A thread of the binding's own, such as one that logs, would race with the program.
  if (called.loan == kNone || !is_host_thread) {
    called.has_run = true;
    return;
  }
  if (const Loan& loan = self.host_.loans[called.loan]; loan.has_ended) {
    self.host_.accuse(
        kinds::kLateCallback, loan.function, *loan.param,
        "its callback '{}' is called by {}, when the host may already have collected it",
        loan.param->name, self.host_.name_of(self.host_.position.function));
  }
  switch (called.type->callback) {
    case CallbackKind::Allocator:
      return self.allocate(called, result, arguments);
    case CallbackKind::Deleter:
      return self.run_deleter(called);
    case CallbackKind::Hook:
      return self.run_hook(called, result, arguments);
  }
}

void Callbacks::allocate(Registration& registration, void* result, void** arguments) {
  const std::vector<Param>& members = registration.type->members;
  size_t count = 0;
  for (size_t i = 0; i + 1 < members.size(); ++i) {
    if (members[i].type.kind == Kind::Int) count = load_integer(arguments[i], members[i].type);
  }
  if (count == 0) return;  // Null, as malloc may return.

  Loan loan = host_.loans[registration.loan];
  constexpr size_t kLongestHostArray = size_t{1} << 31;
  if (count > kLongestHostArray) {
    host_.accuse(kinds::kGarbageLength, loan.function, *loan.param,
                 "asks its allocator '{}' for {} elements", loan.param->name, count);
  }
  loan.size = std::min(count, kLongestHostArray) * members.back().type.element().size;
  std::byte* elements = host_.loans.lend(loan);
  if (elements == nullptr) abandon_program(host_);
  if (!registration.type->nullable) std::fill_n(elements, loan.size, kUnwrittenByte);
  registration.arrays.push_back({.elements = elements, .count = count});
  store_pointer(result, elements);
}

void Callbacks::run_deleter(Registration& registration) {
  const Loan& loan = host_.loans[registration.loan];
  if (std::exchange(registration.has_run, true)) {
    host_.accuse(kinds::kDeleterRepeated, loan.function, *loan.param, "its deleter '{}' runs twice",
                 loan.param->name);
  }
  host_.loans.end(Lifetime::Until::Deleter, registration.loan);
}

void Callbacks::run_hook(Registration& registration, void* result, void** arguments) {
  const Type& type = *registration.type;
  Record record(host_, std::span(type.members).first(type.members.size() - 1));
  for (size_t i = 0; i < record.params().size(); ++i) record[i].place = arguments[i];
  ResultReader reader(host_, host_.loans[registration.loan].function, {}, nullptr);
  for (size_t i = 0; i < record.params().size(); ++i) {
    record[i].entry = reader.read_callback_argument(record, i);
  }

  const Param& returned = type.members.back();
  if (returned.source == Source::Fixed) {
    store_integer(result, sizeof(ffi_arg), record.fixed_value(returned).value_or(0));
  }
  if (returned.type.kind == Kind::Handle) {
    const int source =
        registration.captured != kNone ? registration.captured : record[echoed_param(type)].entry;
    const int copy = copy_handle(host_, source, registration.call);
    // Returning null instead would be the host's own mistake.
    if (copy == kNone) abandon_program(host_);
    store_integer(result, sizeof(ffi_arg), static_cast<int64_t>(host_.ledger[copy].value));
    if (returned.type.release.by == MemoryRelease::By::Unknown) host_.run.is_leak_excused = true;
    if (returned.type.ownership == Ownership::Owned) host_.ledger[copy].is_live = false;
  }
  for (size_t i = 0; i < record.params().size(); ++i) {
    const int entry = record[i].entry;
    if (entry != kNone && !host_.ledger[entry].is_owned) host_.ledger[entry].is_live = false;
  }
}

}  // namespace bindsan
