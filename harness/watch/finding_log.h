#pragma once

#include <chrono>
#include <cstdio>
#include <map>

#include "harness/report/output_folder.h"

namespace bindsan::watch {

// The findings of a session. Each new one is shown as it comes, unless a baseline accepts it.
class FindingLog {
 public:
  FindingLog(const std::vector<Observation>& accepted, const OutputFolder& out, std::FILE* log)
      : accepted_(accepted), out_(out), log_(log) {}

  // False if there is none with its id yet. Otherwise that one notes that it has come again.
  bool merge(const Observation& finding);
  void add(Observation finding);
  // For when the command may hang, and we be killed with it. Unless it is urgent, saving gets only
  // a small share of the time.
  void save(bool is_urgent);

  const std::vector<Observation>& findings() const { return findings_; }

 private:
  const std::vector<Observation>& accepted_;
  const OutputFolder& out_;
  std::FILE* log_;
  std::vector<Observation> findings_;
  std::map<std::string, size_t> places_;  // By id.
  std::set<std::string> causes_shown_;
  std::chrono::steady_clock::time_point next_save_;
};

}  // namespace bindsan::watch
