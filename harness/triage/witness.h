#pragma once

#include <deque>
#include <set>
#include <string>

#include "harness/triage/evidence.h"

namespace bindsan {

// A fault as it first comes up, in a process that has run other programs before.
struct Sighting {
  Evidence evidence;
  std::string history;
  bool is_on_altered_memory = false;
};

// A runner that notes each fault. Looking into one bug turns up others, and they count too.
class Witness final : public Runner {
 public:
  Witness(const Api& api, Runner& runner) : api_(api), runner_(runner) {}

  // The first of each sign since forget(), oldest first.
  std::optional<Sighting> take();
  void forget();
  // For when they are known to come of the other bytes, which no ordinary run has.
  void forget_those_on_altered_memory();

  Execution run(const Program& program, const Request& request) override;
  void restart() override { runner_.restart(); }
  std::string history() const override { return runner_.history(); }
  std::unique_ptr<Runner> another() const override { return runner_.another(); }
  std::vector<std::string> sample_files() override { return runner_.sample_files(); }
  const std::string& library() const override { return runner_.library(); }

 private:
  const Api& api_;
  Runner& runner_;
  std::deque<Sighting> sightings_;
  std::set<std::string> signs_;
};

}  // namespace bindsan
