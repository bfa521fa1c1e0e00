// Writes the profile for a binding that has none.
#pragma once

#include <vector>

#include "harness/api/target.h"
#include "harness/infer/source/syntax.h"

namespace bindsan {

struct InferenceOptions {
  std::string symbols;  // The library's, as dynamic_symbols() lists them.
  // Settles doubts about ownership by trying calls in a child process. Without it, nothing is
  // loaded.
  bool runs_trials = true;
  Implementation implementation;  // Empty if the source was not given.
};

// `target` has its library and declarations. Throws InputError.
std::vector<ProfileSource> infer_profile(const Target& target, const InferenceOptions& options);

}  // namespace bindsan
