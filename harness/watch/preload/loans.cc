#include "harness/watch/preload/loans.h"

#include "harness/watch/preload/activation.h"
#include "harness/watch/preload/dotnet.h"
#include "harness/watch/preload/site.h"
#include "harness/watch/preload/this_thread.h"

namespace bindsan::watch {
namespace {

// Each has a thread.
constexpr size_t kMostArrays = 32;

bool is_kept_array(const Param& param) {
  return param.type.kind == Kind::Array && param.type.lifetime.until != Lifetime::Until::Return;
}

}  // namespace

template <typename Predicate>
std::vector<Loans::Array> Loans::take_arrays(const Predicate& is_taken) {
  std::vector<Array> taken;
  const std::scoped_lock lock(mutex_);
  std::ranges::copy_if(arrays_, std::back_inserter(taken), is_taken);
  std::erase_if(arrays_, is_taken);
  return taken;
}

void Loans::guard_callbacks(Fields& arguments, const Event& call) {
  for (const Param& param : arguments.params()) {
    if (param.type.kind != Kind::Callback) continue;
    void* function = load_pointer(arguments.place(param));
    if (function == nullptr) continue;
    const bool is_delegate = dotnet_agent()->track_delegate(function) != 0;
    if (!is_delegate && param.type.callback != CallbackKind::Deleter) continue;
    store_pointer(arguments.place(param), guard_for(function));
    const std::scoped_lock lock(mutex_);
    if (is_delegate) delegates_[function] = {.param = &param, .lent = call};
  }
}

uint64_t Loans::lend(Fields& arguments, const Event& call, bool follows_arrays) {
  uint64_t loan = 0;
  for (const Param& param : arguments.params()) {
    if (!follows_arrays || !is_kept_array(param)) continue;
    Array array{.address = load_pointer(arguments.place(param)), .param = &param, .lent = call};
    if (array.address == nullptr || arguments.element_count(param.type).value_or(1) == 0) continue;
    if (param.type.lifetime.until == Lifetime::Until::Deleter)
      array.deleter = load_pointer(arguments.place(arguments.params()[param.type.lifetime.param]));
    array.followed.reset(dotnet_agent()->follow_array(array.address), dotnet_agent()->drop_array);
    const std::scoped_lock lock(mutex_);
    if (loan == 0) loan = ++loans_;
    array.loan = loan;
    arrays_.push_back(array);
  }
  if (loan != 0) take_arrays([&](const Array& array) { return array.loan + kMostArrays <= loan; });
  guard_callbacks(arguments, call);
  return loan;
}

void Loans::set_keeper(uint64_t loan, const LiveLedger::Id& keeper) {
  const std::scoped_lock lock(mutex_);
  for (Array& array : arrays_) {
    if (array.loan == loan) array.keeper = keeper.serial;
  }
}

void Loans::check_arrays(std::span<const LiveLedger::Id> uses, const Event& call) {
  const auto is_used = [&](const Array& array) {
    return array.keeper != 0 && array.checks_left > 0 &&
           std::ranges::count(uses, array.keeper, &LiveLedger::Id::serial) != 0;
  };
  if (const std::scoped_lock lock(mutex_); std::ranges::none_of(arrays_, is_used)) return;
  watcher_.stress.collect(Collection::Compacting);
  for (Array& array : take_arrays(is_used)) {
    if (dotnet_agent()->address_of_array(array.followed.get()) != array.address) {
      Incident incident{.misuse = Misuse::UnpinnedArray,
                        .place = array.param->name,
                        .call = call,
                        .created = array.lent};
      watcher_.writer.report(incident);
    } else if (--array.checks_left > 0) {
      const std::scoped_lock lock(mutex_);
      arrays_.push_back(array);
    }
  }
}

bool Loans::admit_callback(void* function, const Registers& registers) {
  std::optional<Delegate> lent;
  {
    const std::scoped_lock lock(mutex_);
    // Nothing says which array a shared deleter is called for, so it ends the loan of each.
    for (Array& array : arrays_) {
      if (array.deleter == function) array.checks_left = 0;
    }
    if (const auto found = delegates_.find(function); found != delegates_.end())
      lent = found->second;
  }
  if (!lent) return true;
  if (!this_thread.is_finalizer) {
    if (const auto due = watcher_.stress.due(lent->lent, /*occasion=*/1))
      watcher_.stress.collect(*due);
  }
  if (dotnet_agent()->is_delegate_collected(function) == 0) return true;
  // It was alive when the host made that release.
  if (this_thread.makes_held_release) return false;
  Incident incident{
      .misuse = Misuse::CollectedDelegate,
      .place = lent->param->name,
      .call = this_thread.activation != nullptr
                  ? this_thread.activation->event()
                  : watcher_.writer.event_of(
                        watcher_.writer.journal().origins[lent->lent.origin].routine, registers),
      .created = lent->lent};
  watcher_.writer.report(incident);
  return false;
}

}  // namespace bindsan::watch
