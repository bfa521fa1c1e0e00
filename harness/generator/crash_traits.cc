#include "harness/generator/crash_traits.h"

#include <algorithm>

namespace bindsan {
namespace {

// Calls `visit` with a byte for each argument that is null, an integer or a list.
template <typename Visit>
void for_each_trait(const Call& call, const Visit& visit) {
  constexpr int64_t kValuesOfEach = 16;
  constexpr int64_t kLowest = -3;
  constexpr int64_t kHighest = kLowest + kValuesOfEach - 2;
  for (size_t i = 0; i < call.args.size(); ++i) {
    const Value& value = call.args[i];
    const bool is_list = value.tag == Value::Tag::List;
    if (!value.is_null() && !is_list && value.tag != Value::Tag::Int) continue;
    const int64_t number = is_list ? std::ssize(value.items) : value.integer;
    const int64_t which =
        value.is_null() ? kValuesOfEach - 1 : std::clamp(number, kLowest, kHighest) - kLowest;
    visit(static_cast<uint8_t>((i * kValuesOfEach) + which));
  }
}

}  // namespace

void CrashTraits::note_return(const Call& call, bool has_succeeded) {
  const Return given = has_succeeded ? Success : Failure;
  if (given < best_return_) return;
  for_each_trait(call, [&](uint8_t index) {
    traits_[index].store({traits_[index].load().crashes, given}, std::memory_order_relaxed);
  });
  best_return_.store(given, std::memory_order_relaxed);
}

void CrashTraits::note_crash(const Call& call) {
  constexpr uint8_t kMostCrashes = 63;
  for_each_trait(call, [&](uint8_t index) {
    Trait trait = traits_[index];
    if (trait.crashes < kMostCrashes) ++trait.crashes;
    traits_[index] = trait;
  });
}

uint32_t CrashTraits::crashes_like(const Call& call) const {
  uint32_t most = 0;
  for_each_trait(call, [&](uint8_t index) {
    const Trait trait = traits_[index];
    if (trait.best_return < best_return_) most = std::max<uint32_t>(most, trait.crashes);
  });
  return most;
}

}  // namespace bindsan
