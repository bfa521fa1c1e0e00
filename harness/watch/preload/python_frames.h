#pragma once

#include <functional>
#include <string>

#include "harness/watch/protocol.h"

namespace bindsan::watch {

// Whether this process has an interpreter, of Python 3.9 or later.
bool has_python();

// This thread's Python frames, if it has any. `save` is given the text of each frame that is new,
// and returns its place in the journal.
Journal::Description python_frames(const std::function<uint32_t(std::string_view)>& save);

}  // namespace bindsan::watch
