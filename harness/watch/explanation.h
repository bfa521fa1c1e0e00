// Puts what a watched process has done into words.
#pragma once

#include "harness/finding/observation.h"
#include "harness/watch/host_process.h"

namespace bindsan::watch {

// The owned handles that one place in the host made and did not release.
struct LiveHandles {
  int64_t count = 0;
  Observation finding;  // Should they be taken for leaks.
};

class Explainer {
 public:
  Explainer(const Api& api, const Plan& plan, HostProcess& process)
      : api_(api), plan_(plan), process_(process) {}

  // The finding has no program.
  Observation explain(const Incident& incident);
  std::vector<LiveHandles> live_handles();
  // Whether a call has begun and not returned.
  bool is_in_call() const;
  std::string last_calls();

 private:
  const Routine& routine_of(const Event& event) const;
  std::string summary_of(const Incident& incident) const;
  std::string format_call(const Journal::RecentCall& call) const;
  void locate(Observation& finding, const Event& event, const std::string& cause) const;

  const Api& api_;
  const Plan& plan_;
  HostProcess& process_;
};

}  // namespace bindsan::watch
