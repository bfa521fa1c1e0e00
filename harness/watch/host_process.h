#pragma once

#include <set>
#include <span>

#include "harness/watch/perf_map.h"
#include "harness/watch/session_folder.h"
#include "harness/worker/symbolizer.h"

namespace bindsan::watch {

// What a watched process has written so far, whether it is alive or not.
class HostProcess {
 public:
  HostProcess(const SessionFolder& folder, const std::string& name, Symbolizer& symbolizer);

  const Journal& journal() const { return *journal_; }
  uint32_t origins_used() const;
  uint32_t routine_of(const Event& event) const;
  // Empty unless the call was made within a .NET test.
  std::string_view test_of(const Event& event) const;
  // The innermost frame, which is quicker to name than a stack.
  Frame caller_of(const Event& event);
  bool is_dotnet() const;
  // The assemblies that call the binding and were built for debugging.
  std::set<std::string> unoptimised_callers() const;
  // Without frames of bindsan, of the C library, and of what is no code. `unwound` is another walk
  // of the same stack, and is used if it got further.
  Stack stack_of(std::string title, const Event& event, std::span<const uintptr_t> unwound = {});
  std::vector<RecordedCall> recorded_calls() const;

 private:
  std::vector<Frame> frames_at(std::span<const uintptr_t> return_addresses);
  std::string_view text_at(uint32_t place) const;
  std::vector<Frame> described_frames(const Event& event) const;
  std::string describe_thread(pid_t thread) const;
  const PerfMap& perf_map();

  fs::path stem_;
  MappedJournal journal_;
  Symbolizer& symbolizer_;
  std::vector<Module> modules_;  // The latest first.
  std::optional<PerfMap> perf_map_;
};

}  // namespace bindsan::watch
