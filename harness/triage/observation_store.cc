#include "harness/triage/observation_store.h"

#include <algorithm>
#include <utility>

namespace bindsan {
namespace {

bool is_better_evidence(const Observation& met, const Observation& stored) {
  const auto weakness = [](const Observation& observation) {
    return std::pair(observation.reproductions == 0, observation.severity());
  };
  return weakness(met) < weakness(stored);
}

// The base library could not be asked about it, so another program has the last word.
bool is_undecided(const Observation& observation) {
  return observation.status == Status::New && observation.needs_added_function;
}

}  // namespace

std::optional<ObservationStore::Known> ObservationStore::recognise(
    const std::string& sign, const std::set<std::string>& called, bool counts) {
  const std::scoped_lock lock(mutex_);
  Observation* best = nullptr;
  for (const size_t index : by_sign_[sign]) {
    Observation& known = observations_[index];
    if (!known.is_of_no_call() && !called.contains(known.function)) continue;
    if (best == nullptr || known.status < best->status) best = &known;
  }
  if (best == nullptr) return std::nullopt;
  if (counts) ++best->times_seen;
  return Known{.status = best->status,
               .times_seen = best->times_seen,
               .needs_added_function = best->needs_added_function};
}

const Observation* ObservationStore::settle_status(Observation& observation) const {
  const Observation* accepted = covering(accepted_, observation);
  if (accepted != nullptr) observation.status = Status::Accepted;
  return accepted;
}

std::optional<size_t> ObservationStore::twin_of(const Observation& observation) const {
  std::optional<size_t> twin;
  for (auto [entry, end] = by_key_.equal_range(observation.key()); entry != end; ++entry) {
    const Observation& known = observations_[entry->second];
    if (known.status == observation.status) return entry->second;
    if (is_undecided(known) || is_undecided(observation)) twin = entry->second;
  }
  return twin;
}

bool ObservationStore::link(const std::string& sign, Observation observation) {
  const std::scoped_lock lock(mutex_);
  settle_status(observation);
  const std::optional<size_t> twin = twin_of(observation);
  if (!twin || is_better_evidence(observation, observations_[*twin])) return false;
  if (by_sign_[sign].insert(*twin).second) ++observations_[*twin].times_seen;
  return true;
}

bool ObservationStore::knows_cause(Observation observation) const {
  const std::scoped_lock lock(mutex_);
  settle_status(observation);
  return causes_.contains({observation.cause, observation.status}) ||
         causes_.contains({observation.site, observation.status});
}

bool ObservationStore::is_id_free(const std::string& id, const Observation& observation) const {
  if (ids_.contains(id)) return false;
  if (accepted_ids_.contains(id))
    return observation.status == Status::Accepted && id == observation.id;
  const auto saved = reserved_.find(id);
  if (saved == reserved_.end()) return true;
  const Observation& earlier = saved->second;
  return is_still(earlier, observation) &&
         (earlier.program == observation.program ||
          (earlier.is_located && is_same_by_name(earlier, observation)));
}

void ObservationStore::add(const std::string& sign, Observation observation) {
  const std::scoped_lock lock(mutex_);
  const Observation* accepted = settle_status(observation);
  if (observation.reproductions > 0) {
    causes_.emplace(observation.cause, observation.status);
    if (!observation.site.empty()) causes_.emplace(observation.site, observation.status);
  }
  if (const std::optional<size_t> twin = twin_of(observation)) {
    Observation& known = observations_[*twin];
    if (by_sign_[sign].insert(*twin).second) ++known.times_seen;
    const bool replaces = known.status == observation.status
                              ? is_better_evidence(observation, known)
                              : is_undecided(known);
    if (!replaces) return;
    observation.change_id(known.id);
    observation.times_seen = known.times_seen;
    observation.seconds_to_find = known.seconds_to_find;
    known = std::move(observation);
    news_.insert(*twin);
    return;
  }
  if (accepted != nullptr && accepted->function == observation.function)
    observation.change_id(accepted->id);
  observation.change_id(
      unique_id(observation, [&](const std::string& id) { return is_id_free(id, observation); }));
  ids_.insert(observation.id);
  by_key_.emplace(observation.key(), observations_.size());
  by_sign_[sign].insert(observations_.size());
  news_.insert(observations_.size());
  observations_.push_back(std::move(observation));
}

void ObservationStore::doubt(const std::string& sign) {
  const std::scoped_lock lock(mutex_);
  ++doubts_[sign];
}

bool ObservationStore::is_doubted(const std::string& sign) const {
  constexpr int kMostTries = 3;
  const std::scoped_lock lock(mutex_);
  const auto found = doubts_.find(sign);
  return found != doubts_.end() && found->second >= kMostTries;
}

void ObservationStore::note_slow_start(const std::string& function) {
  const std::scoped_lock lock(mutex_);
  slow_starters_.insert(function);
}

bool ObservationStore::starts_slowly(const std::string& function) const {
  const std::scoped_lock lock(mutex_);
  return slow_starters_.contains(function);
}

void ObservationStore::accept(Revisit revisit) {
  const std::scoped_lock lock(mutex_);
  accepted_ids_.insert(revisit.stored.id);
  accepted_.push_back(std::move(revisit));
}

void ObservationStore::reserve_id(const Observation& saved) {
  const std::scoped_lock lock(mutex_);
  reserved_.emplace(saved.id, saved);
}

std::vector<Observation> ObservationStore::observations() const {
  const std::scoped_lock lock(mutex_);
  return observations_;
}

std::vector<Observation> ObservationStore::take_news() {
  const std::scoped_lock lock(mutex_);
  std::vector<Observation> news;
  for (const size_t index : std::exchange(news_, {})) news.push_back(observations_[index]);
  return news;
}

std::optional<Observation> ObservationStore::take_undecided() {
  const std::scoped_lock lock(mutex_);
  while (next_undecided_ < observations_.size()) {
    if (const Observation& next = observations_[next_undecided_++]; is_undecided(next)) return next;
  }
  return std::nullopt;
}

std::vector<Observation> ObservationStore::fixed() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Observation> gone;
  for (const Revisit& revisit : accepted_) {
    const auto is_met = [&](const Observation& met) {
      return met.status == Status::Accepted && met.id == revisit.stored.id;
    };
    if (revisit.is_fixed && std::ranges::none_of(observations_, is_met))
      gone.push_back(revisit.stored);
  }
  return gone;
}

}  // namespace bindsan
