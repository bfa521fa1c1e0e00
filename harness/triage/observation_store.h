// The observations of one run. None is dropped: a fault is either counted under one that has its
// kind, function and place, or becomes another.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/finding/acceptance.h"

namespace bindsan {

// Thread-safe.
class ObservationStore {
 public:
  struct Known {
    Status status = Status::New;
    uint64_t times_seen = 0;
    bool needs_added_function = false;
  };

  // What that sign has led to before, in one of the functions that a program has `called`. A crash
  // may be traced back to an earlier call, and says nothing about a program without that call.
  std::optional<Known> recognise(const std::string& sign, const std::set<std::string>& called,
                                 bool counts);
  // Whether `observation` would add nothing to one that is stored. If so, the sign now leads there.
  bool link(const std::string& sign, Observation observation);
  // Whether one with the same cause and status has been confirmed.
  bool knows_cause(Observation observation) const;
  // Settles its status and id.
  void add(const std::string& sign, Observation observation);

  // For a suspicion that a fresh process has not borne out. It is soon not looked into again.
  void doubt(const std::string& sign);
  bool is_doubted(const std::string& sign) const;
  // For a function whose first call in a process takes long.
  void note_slow_start(const std::string& function);
  bool starts_slowly(const std::string& function) const;

  // Both come before what they concern is added.
  void accept(Revisit revisit);
  // Its id is that of files from an earlier run, and goes to no other bug.
  void reserve_id(const Observation& saved);

  std::vector<Observation> observations() const;
  // Those that were added or improved since the last time.
  std::vector<Observation> take_news();
  // A new one that needs a function which the base library lacks. Each is given once.
  std::optional<Observation> take_undecided();
  // Those that are accepted, and were shown to be gone.
  std::vector<Observation> fixed() const;

 private:
  // These need the lock.
  const Observation* settle_status(Observation& observation) const;
  std::optional<size_t> twin_of(const Observation& observation) const;
  bool is_id_free(const std::string& id, const Observation& observation) const;

  mutable std::mutex mutex_;
  std::vector<Observation> observations_;
  std::multimap<std::string, size_t> by_key_;
  std::map<std::string, std::set<size_t>> by_sign_;
  std::set<std::pair<std::string, Status>> causes_;
  std::set<std::string> ids_;
  std::set<size_t> news_;
  size_t next_undecided_ = 0;
  std::map<std::string, int> doubts_;
  std::set<std::string> slow_starters_;
  std::vector<Revisit> accepted_;
  std::set<std::string> accepted_ids_;
  std::map<std::string, Observation> reserved_;
};

}  // namespace bindsan
