#pragma once

#include <vector>

#include "harness/api/model.h"

namespace bindsan {

// The callable functions of a model, listed by what the generator may want one for.
struct Catalogue {
  struct ForHandle {
    std::vector<int> makers;
    std::vector<int> simple_makers;  // Those that need no handle.
    std::vector<int> users;          // Not the release function.
    std::vector<int> setters;        // Users that give and consume no handle, and are no getters.
    std::vector<int> feeders;        // Setters that take another handle, such as an input.
    // By the profile's word.
    std::vector<int> tensor_makers;
    std::vector<int> view_makers;
    std::vector<int> undefined_makers;
    std::vector<int> converters;  // To another kind of tensor, such as a sparse one.
    // They take a tensor, a device and nothing else but flags.
    std::vector<int> movers;
  };

  explicit Catalogue(const Api& api);

  std::vector<int> callable;  // Those aimed at, without the release functions.
  std::vector<ForHandle> handles;
  // For each function, whether it runs what earlier calls have put together in an object.
  std::vector<bool> runs_object;
  // By function: a program cannot do without it, so it stays in even while it rests.
  std::vector<bool> is_essential;
  std::vector<int> runners;  // Those of `callable` that do.
};

// Calls `visit` with each handle type in the arguments that a program gives to the function.
template <typename Visit>
void for_each_handle_input(const Function& function, const Visit& visit) {
  for (const Param& param : function.params) {
    if (param.source == Source::Program) for_each_handle(param.type, visit);
  }
}

}  // namespace bindsan
