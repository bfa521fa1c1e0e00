// Puts what a watched process has done into words.
#pragma once

#include "harness/finding/observation.h"
#include "harness/report/memory_profile.h"
#include "harness/watch/host_process.h"
#include "harness/watch/user_frame.h"

namespace bindsan::watch {

// Gives the finding the line of `place`, or if that has none, the function's declaration.
void put_at(Observation& finding, const Frame& place, const Function& function);

// It holds names only, so that it lasts while either side is edited.
std::string host_finding_id(const Observation& finding, const std::string& cause,
                            const Frame& culprit);

class Explainer {
 public:
  Explainer(const std::string& library, const Api& api, const Plan& plan, HostProcess& process)
      : library_(library), api_(api), plan_(plan), process_(process) {}

  // The finding has no program.
  Observation explain(const Incident& incident);
  // Without its use of memory.
  MemoryPath path_of(const Event& event);
  Frame user_frame(const Stack& stack);
  // Whether a call has begun and not returned.
  bool is_in_call() const;
  std::string last_calls();

 private:
  const Routine& routine_of(const Event& event) const;
  std::string summary_of(const Incident& incident) const;
  std::string format_call(const Journal::RecentCall& call) const;
  void blame_wrapper(Observation& finding, const Incident& incident);

  const std::string& library_;
  const Api& api_;
  const Plan& plan_;
  HostProcess& process_;
  std::optional<UserFrames> user_frames_;
};

}  // namespace bindsan::watch
