#include "harness/finding/acceptance.h"

#include <algorithm>

#include "harness/support/text.h"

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

bool is_no_worse(const Observation& earlier, const Observation& today) {
  if (is_memory_error(today.kind) && today.is_write && !earlier.is_write)
    return earlier.is_wild() || today.is_wild();
  if (today.kind == kinds::kUnwrittenOutput)
    return std::ranges::includes(split(earlier.detail, ' '), split(today.detail, ' '));
  // What a memory error is known to have hit depends on the process.
  if (is_memory_error(today.kind)) return true;
  // One block may have become two.
  return earlier.detail == today.detail &&
         (earlier.leak_sites >= today.leak_sites || earlier.leaked_bytes >= today.leaked_bytes);
}

bool is_still(const Observation& stored, const Observation& today) {
  if (stored.function != today.function || !are_alike(stored, today)) return false;
  return !stored.is_located || (is_no_worse(stored, today) && stored.value == today.value);
}

bool is_same_by_name(const Observation& stored, const Observation& met) {
  if (stored.kind != met.kind) return false;
  // `check` and `watch` put all that tells their findings apart into the id.
  if (!stored.is_located) {
    return (stored.id == met.id && stored.function == met.function) ||
           stored.other_ids.contains(met.id);
  }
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
