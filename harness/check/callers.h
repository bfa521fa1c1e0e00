// Which public members of a C# host reach each function that it imports.
//
// Members are followed by their names, so one may be listed that only has a namesake of a helper.
// It never errs the other way: a function counts as uncalled only if its name occurs nowhere else.
#pragma once

#include <map>
#include <set>

#include "harness/check/host_import.h"
#include "harness/finding/observation.h"

namespace bindsan {

class Callers {
 public:
  // `imports` are those of `hosts`. Throws InputError.
  Callers(const std::vector<fs::path>& hosts, const std::vector<HostImport>& imports);

  // For one whose function is imported by name, if at all. Says who reaches it, or that nothing
  // does. Nothing is said if the host calls none of its imports, and so only declares them.
  void describe(Observation& observation) const;

 private:
  std::map<std::string, std::set<std::string>> public_members_;  // By symbol.
  std::set<std::string> called_;
  bool is_whole_ = false;
};

}  // namespace bindsan
