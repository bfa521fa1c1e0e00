#include "harness/finding/acceptance.h"

namespace bindsan {
namespace {

bool lists(const Observation& stored, const Observation& met) {
  return stored.other_ids.contains(met.id) || stored.other_functions.contains(met.function);
}

bool is_same_fault(const Observation& today, const Observation& met) {
  return today.function == met.function && are_alike(today, met) && today.detail == met.detail &&
         today.place == met.place && today.inner == met.inner &&
         today.out_of_memory == met.out_of_memory;
}

bool has_same_cause(const Observation& today, const Observation& met) {
  return today.cause == met.cause || (!today.site.empty() && today.site == met.site);
}

bool covers(const Revisit& revisit, const Observation& met) {
  const Observation& stored = revisit.stored;
  // A wild access may have hit nothing this once.
  const bool may_remain = !revisit.is_fixed || (stored.is_located && stored.is_wild());
  if (!revisit.today) return may_remain && is_same_by_name(stored, met);
  return is_same_fault(*revisit.today, met) ||
         (lists(stored, met) && has_same_cause(*revisit.today, met));
}

}  // namespace

bool is_still(const Observation& stored, const Observation& today) {
  if (stored.function != today.function || !are_alike(stored, today)) return false;
  return !stored.is_located || (stored.detail == today.detail && stored.value == today.value &&
                                stored.leak_sites >= today.leak_sites);
}

bool is_same_by_name(const Observation& stored, const Observation& met) {
  if (stored.kind != met.kind) return false;
  // `check` and `watch` put all that tells their findings apart into the id.
  if (!stored.is_located)
    return (stored.id == met.id && stored.function == met.function) ||
           stored.other_ids.contains(met.id);
  return is_still(stored, met) && stored.out_of_memory == met.out_of_memory &&
         stored.route == met.route && stored.inner == met.inner &&
         (stored.source == met.source || stored.source.empty() || met.source.empty());
}

const Observation* covering(const std::vector<Revisit>& accepted, const Observation& met) {
  for (const Revisit& revisit : accepted) {
    if (covers(revisit, met)) return &revisit.stored;
  }
  return nullptr;
}

}  // namespace bindsan
