// Tells the binding's own frames from those of the runtime, the C library and bindsan.
#pragma once

#include <string>
#include <vector>

#include "harness/finding/fault.h"

namespace bindsan {

bool is_in_plugin(const Frame& frame);
// Of bindsan, or of the C and C++ libraries.
bool is_system_module(const Frame& frame);
// The same, or inline code of those.
bool is_plumbing(const Frame& frame);

class Places {
 public:
  Places(const Api& api, std::string_view library);

  bool is_in_binding(const Frame& frame) const;
  // It has a line, in a file that is no header of the system or the runtime.
  bool is_own_source(const Frame& frame) const;
  bool passes_through_kernel(const Stack& stack) const;
  bool starts_in_binding(const Stack& stack) const;

  // The frames that say where in the binding this is, innermost first: all that have a line of its
  // source, or if none has, the innermost and the outermost.
  std::vector<Frame> own_frames(const Stack& stack) const;
  // The names of the binding's functions that go round, wherever the stack happens to end.
  std::string recursion_in(const Stack& stack) const;

 private:
  const Api& api_;
  std::string_view library_;
};

// Holds within one build only.
std::string format_place(const std::vector<Frame>& frames);
// Holds until functions are renamed.
std::string format_route(const std::vector<Frame>& frames);

}  // namespace bindsan
