// Between a binding and the user's own code there is mostly a wrapper, whose lines tell nothing.
#pragma once

#include <set>
#include <span>
#include <string>

#include "harness/finding/fault.h"

namespace bindsan::watch {

// The class, module or namespace of a frame's function. Empty if it has none.
std::string scope_of(const Frame& frame);

class UserFrames {
 public:
  // The wrapper's classes and modules tend to be named after the library or its handle types.
  UserFrames(const std::string& library, std::span<const HandleType> handles);

  // A class that releases a handle in its destructor is a wrapper, whatever its name.
  void note_release_by(const Frame& frame);

  // The innermost frame that is the user's. Failing that, one with a line; failing that, the first
  // outside the wrapper. Empty if there are no frames.
  Frame find(std::span<const Frame> frames) const;

 private:
  bool is_wrapper_scope(const std::string& scope) const;

  std::string library_;
  std::set<std::string> type_words_;
  std::set<std::string> releasing_scopes_;
};

}  // namespace bindsan::watch
