#include "harness/watch/preload/activation.h"

#include <cerrno>

#include "harness/watch/preload/garbage.h"
#include "harness/watch/preload/modules.h"
#include "harness/watch/preload/recorder.h"
#include "harness/watch/preload/site.h"
#include "harness/watch/preload/this_thread.h"

namespace bindsan::watch {
namespace {

using State = LiveLedger::State;

std::span<const Param> params_of(const Routine& routine, const Param* callback) {
  if (callback == nullptr) return routine.params;
  return std::span(callback->type.members).first(callback->type.members.size() - 1);
}

uint64_t bits_at(const std::byte* place, const Type& type) {
  uint64_t bits = 0;
  std::memcpy(&bits, place, std::min<size_t>(type.size, sizeof bits));
  return bits;
}

// Of an array that may be shorter than `count`, and so may end where memory does.
size_t readable_count(const std::byte* first, size_t count, size_t size) {
  constexpr size_t kPage = 4096;
  const size_t in_page = (kPage - (reinterpret_cast<uintptr_t>(first) % kPage)) / size;
  return count <= in_page || is_readable(first + (count * size) - 1) ? count : in_page;
}

}  // namespace

void invoke_release(LiveLedger& ledger, const LiveLedger::Id& id, void* function,
                    Registers& registers, size_t stack_words) {
  // Our free() looks for that block.
  struct Keeper {
    LiveLedger& ledger;
    LiveLedger::Id id;
    void* outer_block = std::exchange(this_thread.releasing, load_pointer(&id.value));
    size_t outer_bytes = std::exchange(this_thread.freed_bytes, 0);

    ~Keeper() {
      const int host_errno = errno;
      this_thread.releasing = outer_block;
      if (const size_t bytes = std::exchange(this_thread.freed_bytes, outer_bytes))
        ledger.hold(id, bytes);
      errno = host_errno;
    }
  };
  const Keeper keeper{.ledger = ledger, .id = id};
  bindsan_watch_invoke(function, &registers, stack_words);
}

Activation::Activation(Watcher& watcher, const Routine& routine, const Param* callback,
                       Registers& registers)
    : watcher_(watcher),
      ledger_(*watcher.ledger),
      routine_(routine),
      callback_(callback),
      registers_(registers),
      arguments_(watcher.plan, params_of(routine, callback), &registers),
      outer_(std::exchange(this_thread.activation, this)),
      host_errno_(errno) {
  // Above a callback lies the binding's code. The host's is at the call that led to it.
  const Registers& host = callback != nullptr && outer_ != nullptr ? outer_->registers_ : registers;
  event_ = watcher.writer.event_of(watcher.index_of(routine), host);
}

Activation::~Activation() {
  for (const LiveLedger::Id& id : uses_) ledger_.end_use(id, event_.thread);
  if (gives_unseen_handles_) ledger_.end_unseen();
  this_thread.activation = outer_;
  errno = host_errno_;
}

void Activation::begin_unseen() {
  if (!std::exchange(gives_unseen_handles_, true)) ledger_.begin_unseen();
}

void Activation::report(Incident& incident) {
  incident.call = event_;
  if (incident.misuse == Misuse::ReleaseInUse && this_thread.is_finalizer &&
      incident.other.thread != 0) {
    // The fault is in the call that let its argument's owner die.
    incident.misuse = Misuse::Finalized;
    incident.released = event_;
    incident.call = std::exchange(incident.other, {});
  }
  misuse_ = incident.misuse;
  if (recorded_ && misuse_ != Misuse::Finalized) incident.recorded = *recorded_;
  watcher_.writer.report(incident);
}

uint32_t Activation::uses_on_this_thread(uint64_t value) const {
  return std::ranges::count(uses_, value, &LiveLedger::Id::value) +
         (outer_ != nullptr ? outer_->uses_on_this_thread(value) : 0);
}

void Activation::check_handle(const Param& param, const Type& type, uint64_t value) {
  Incident incident;
  const bool may_be_consumed = type.release.by == MemoryRelease::By::Unknown;
  if (type.ownership == Ownership::Borrowed || may_be_consumed) {
    const LiveLedger::Id id = ledger_.begin_use(value, type.handle, event_, param, incident);
    if (id.serial != 0) uses_.push_back(id);
    passes_handles_ = true;
    if (may_be_consumed) ledger_.mark_escaped(value);
  } else {
    // One from outside the model must be known, so that its release can be held back.
    if (this_thread.is_finalizer && routine_.is_release && watcher_.stress.should_hold(type.handle))
      ledger_.receive_if_unknown({.value = value, .type = type.handle});
    const LiveLedger::Id id =
        ledger_.release(value, type.handle, event_, uses_on_this_thread(value), incident);
    if (id.serial != 0) {
      given_up_.push_back({.id = id, .type = type.handle});
    } else if (this_thread.is_on_stack(value) && ledger_.knows_all(type.handle)) {
      incident.misuse = Misuse::StackRelease;
    }
  }
  if (incident.misuse == Misuse::None) return;
  if (incident.place.empty()) incident.place = param.name;
  incident.expected_type = type.handle;
  report(incident);
}

void Activation::check_handles(const Param& param) {
  arguments_.for_each_handle_in(param.type, arguments_.place(param),
                                [&](const Type& type, const std::byte* place, Fields& /*fields*/) {
                                  if (const uint64_t value = bits_at(place, type))
                                    check_handle(param, type, value);
                                });
}

void Activation::check_inputs() {
  // The arguments could not be read any further, so the ledger loses sight of this call.
  if (report_garbage_pointer(watcher_, arguments_, event_)) return begin_unseen();
  if (watcher_.plan.records_calls && watcher_.writer.has_room_to_record()) {
    recorded_ = {.routine = static_cast<int>(watcher_.index_of(routine_)),
                 .thread = event_.thread,
                 .args = record_arguments(watcher_, arguments_)};
  }
  for (const Param& param : routine_.params) {
    if (param.source == Source::Program) check_handles(param);
  }
}

void Activation::add_slots(const Type& type, std::byte* first, size_t count, Position position) {
  slots_.reserve(slots_.size() + count);
  for (std::byte* place = first; place != first + (count * type.size); place += type.size) {
    if (type.kind != Kind::Struct) {
      slots_.push_back({&type, place, bits_at(place, type), position});
      continue;
    }
    for (const Param& field : type.members) {
      if (field.type.kind == Kind::Handle || field.type.kind == Kind::Struct) {
        add_slots(field.type, place + field.offset, 1, Position::Listed);
      } else if (holds_kind(field.type, Kind::Handle)) {
        begin_unseen();
      }
    }
  }
}

void Activation::prepare_outputs() {
  if (routine_.gives_addresses) begin_unseen();
  for (const Param& param : routine_.params) {
    const Type& type = param.type;
    if (type.members.empty() || type.kind == Kind::Struct) continue;
    std::byte* pointer = load_pointer(arguments_.place(param));
    if (pointer == nullptr) continue;
    if (is_watched_callback(type)) {
      store_pointer(arguments_.place(param), wrapper_for(pointer, routine_, &param));
    } else if (param.source == Source::Output && holds_kind(type, Kind::Handle)) {
      const bool is_array = type.kind == Kind::Array;
      std::optional<size_t> count = is_array ? arguments_.count_at(type, pointer) : 1;
      if (!count) begin_unseen();
      Position position = type.nullable ? Position::Optional : Position::Required;
      if (is_array || type.element().kind != Kind::Handle) position = Position::Listed;
      if (is_array && type.length.constant()) {
        position = Position::Leading;
        count = readable_count(pointer, count.value_or(0), type.element().size);
      }
      add_slots(type.element(), pointer, count.value_or(0), position);
    }
  }
}

void Activation::invoke(void* function) {
  size_t end = sizeof(Registers);
  for (const Param& param : arguments_.params()) {
    const size_t size = param.type.kind == Kind::Struct ? param.type.size : sizeof(uint64_t);
    if (param.offset >= sizeof(Registers)) end = param.offset + size;
  }
  const size_t stack_words = (end - sizeof(Registers) + 7) / 8;
  errno = host_errno_;
  if (given_up_.empty() || is_callback()) {
    bindsan_watch_invoke(function, &registers_, stack_words);
  } else {
    invoke_release(ledger_, given_up_.front().id, function, registers_, stack_words);
  }
  host_errno_ = errno;
}

// Returns the number of a loan that needs a keeper, or zero.
uint64_t Activation::stress_call() {
  Stress& stress = watcher_.stress;
  if (routine_.is_release || !stress.can_stress(event_)) return 0;
  const std::optional<Collection> due = stress.due(event_);
  const uint64_t loan = watcher_.loans.lend(arguments_, event_, /*follows_arrays=*/due.has_value());
  watcher_.loans.check_arrays(uses_, event_);
  if (due && passes_handles_) {
    stress.collect(*due);
    check_handles_again();
  }
  return loan;
}

// The ledger could not count the use of one that came from outside the model.
void Activation::check_handles_again() {
  for (const Param& param : routine_.params) {
    if (param.source != Source::Program) continue;
    const auto check = [&](const Type& type, const std::byte* place, Fields& /*fields*/) {
      const uint64_t value = bits_at(place, type);
      if (type.ownership == Ownership::Borrowed && ledger_.is_postponed(value, type.handle))
        check_handle(param, type, value);
    };
    arguments_.for_each_handle_in(param.type, arguments_.place(param), check);
  }
}

// Whether a finalizer's release is put off, for good if it is wrong, so that the host can go on.
bool Activation::hold_back_release(void* function) {
  if (!this_thread.is_finalizer || !routine_.is_release || given_up_.size() != 1) return false;
  Stress& stress = watcher_.stress;
  stress.make_held_releases();
  const auto& [id, type] = given_up_.front();
  const bool is_early = misuse_ == Misuse::Finalized;
  const bool may_be_early =
      misuse_ == Misuse::None && routine_.params.size() == 1 && stress.should_hold(type);
  if (is_early || may_be_early) ledger_.postpone(id);
  if (may_be_early) stress.hold(id, function, registers_);
  const bool is_our_doing = misuse_ != Misuse::None && stress.is_collecting();
  registers_.result[0] = routine_.result.type.kind == Kind::Int ? watcher_.plan.success : 0;
  return is_early || may_be_early || is_our_doing;
}

// A polled error cannot be read without taking it from the host.
Activation::Outcome Activation::outcome() const {
  const auto judge = [&](const Type& type, const std::byte* place) {
    if (place == nullptr) return Outcome::Unknown;
    const int64_t success = type.kind == Kind::Int ? watcher_.plan.success : 0;
    return load_integer(place, type) == success ? Outcome::Succeeded : Outcome::Failed;
  };
  const Param& result = routine_.result;
  if (result.source == Source::Error) return judge(result.type, arguments_.place(result));
  for (const Param& param : routine_.params) {
    // The host may have left an older error there.
    if (param.source == Source::Error &&
        judge(param.type, load_pointer(arguments_.place(param))) != Outcome::Succeeded) {
      return Outcome::Unknown;
    }
  }
  const bool has_handle =
      result.type.kind == Kind::Handle && bits_at(arguments_.place(result), result.type) != 0;
  return has_handle || !watcher_.plan.errors_are_polled ? Outcome::Succeeded : Outcome::Unknown;
}

void Activation::take(const Type& type, std::byte* place, bool is_single) {
  const auto receive = [&](const Type& handle, const std::byte* at, Fields& siblings) {
    LiveLedger::Arrival arrival{
        .value = bits_at(at, handle), .type = handle.handle, .event = event_};
    arrival.was_promised = handle.ownership == Ownership::Owned &&
                           watcher_.plan.handles[handle.handle].release != kNone;
    if (!arrival.was_promised) arrival.state = State::Borrowed;
    if (this_thread.is_on_stack(arrival.value)) arrival.state = State::OnStack;
    if (handle.parent >= 0 && handle.parent < std::ssize(siblings.params())) {
      const Param& parent = siblings.params()[handle.parent];
      arrival.parent =
          ledger_.find(bits_at(siblings.place(parent), parent.type), parent.type.handle);
    }
    if (arrival.value != 0 && arrival.state == State::Owned) {
      arrival.route =
          watcher_.gauge.route_of(watcher_.index_of(routine_), arrival.type, arrival.value);
    }
    const LiveLedger::Id id = arrival.value != 0 ? ledger_.receive(arrival) : LiveLedger::Id();
    if (first_result_.serial == 0) first_result_ = id;
    if (recorded_ && (is_single || id.serial != 0)) recorded_->results.push_back(id.serial);
  };
  if (!arguments_.for_each_handle_in(type, place, receive)) begin_unseen();
}

void Activation::take_outputs(Outcome outcome) {
  const Param& result = routine_.result;
  if (result.source == Source::Program)
    take(result.type, arguments_.place(result), result.type.kind == Kind::Handle);
  for (const Slot& slot : slots_) {
    if (slot.is_single()) take_slot(slot, outcome);
  }
  const Type* ended_array = nullptr;
  for (const Slot& slot : slots_) {
    if (slot.is_single() || slot.type == ended_array) continue;
    if (!take_slot(slot, outcome) && slot.position == Position::Leading) ended_array = slot.type;
  }
}

// False if the call did not clearly write it.
bool Activation::take_slot(const Slot& slot, Outcome outcome) {
  const uint64_t bits = bits_at(slot.place, *slot.type);
  // One that has not changed was left alone, or was given the value that it had.
  const bool is_written =
      bits != slot.before ? outcome != Outcome::Failed
                          : outcome == Outcome::Succeeded && slot.position == Position::Required;
  if (is_written) {
    take(*slot.type, slot.place, slot.is_single());
    return true;
  }
  if (bits != 0 && slot.type->kind == Kind::Handle) ledger_.doubt(bits, slot.type->handle);
  if (bits != 0 && slot.type->kind != Kind::Handle) begin_unseen();
  if (recorded_ && slot.is_single()) recorded_->results.push_back(0);
  return false;
}

void Activation::call_binding(void* function) {
  Journal::Counts& counts = watcher_.writer.journal().counts[watcher_.index_of(routine_)];
  counts.calls.fetch_add(1, std::memory_order_relaxed);
  uint64_t number = 0;
  Journal::RecentCall& logged = watcher_.writer.log_call(event_, registers_, number);
  check_inputs();
  const uint64_t loan = stress_call();
  prepare_outputs();
  if (!hold_back_release(function)) invoke(function);
  if (logged.number.load(std::memory_order_relaxed) == number) {
    logged.result = registers_.result[0];
    logged.state = Journal::RecentCall::State::Returned;
  }

  const Outcome ending = outcome();
  if (ending == Outcome::Failed) counts.failures.fetch_add(1, std::memory_order_relaxed);
  // Whether a failing call has consumed its handles is not known.
  for (const GivenUp& handle : given_up_) {
    if (ending != Outcome::Succeeded && !routine_.is_release)
      ledger_.forget(handle.id.value, handle.type);
  }
  take_outputs(ending);
  if (loan != 0 && ending != Outcome::Failed) {
    watcher_.loans.set_keeper(
        loan, first_result_.serial != 0 || uses_.empty() ? first_result_ : uses_.front());
  }
  if (recorded_) watcher_.writer.record(*recorded_);
  watcher_.accounts->sample_if_due();
}

void Activation::call_host(void* function) {
  for (const Param& param : arguments_.params()) {
    if (holds_kind(param.type, Kind::Address)) begin_unseen();
    take(param.type, arguments_.place(param), false);
  }
  const auto count = std::ranges::find_if(arguments_.params(), [](const Param& param) {
    return param.type.kind == Kind::Int && param.source != Source::Fixed;
  });
  invoke(function);

  const Param& result = callback_->type.members.back();
  if (callback_->type.callback != CallbackKind::Allocator) return check_handles(result);
  std::byte* elements = load_pointer(arguments_.place(result));
  if (elements == nullptr || !holds_kind(result.type, Kind::Handle)) return;
  if (outer_ == nullptr || &outer_->routine_ != &routine_ || count == arguments_.params().end()) {
    // There is no telling when the binding fills it.
    return ledger_.begin_unseen();
  }
  outer_->add_slots(result.type.element(), elements,
                    load_integer(arguments_.place(*count), count->type), Position::Listed);
}

}  // namespace bindsan::watch
