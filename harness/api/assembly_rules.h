// What a profile says about the members of an assembly.
//
// The same profile may describe the C functions beneath. Its rules that name no function are about
// those, so of them only what forbids nothing applies here: roles, hints and which strings are
// files.
#pragma once

#include <map>

#include "harness/api/model.h"
#include "harness/api/profile.h"

namespace bindsan {

class AssemblyRules {
 public:
  explicit AssemblyRules(const Profile& profile) : profile_(profile) {}

  // Once it has all its parameters and results. Overloads should follow one another.
  void apply(const Api& api, Function& function);

 private:
  void select_rules(const std::string& family);
  const Settings& settings_for(const Param& param);

  const Profile& profile_;
  std::string family_;
  Settings of_function_;
  std::vector<const Rule*> of_params_;
  // Thousands of functions share their rules and the names of their parameters.
  std::map<std::vector<const Rule*>, std::map<std::string, Settings>> known_;
};

}  // namespace bindsan
