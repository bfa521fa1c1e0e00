#pragma once

#include "harness/watch/preload/fields.h"
#include "harness/watch/preload/watcher.h"

namespace bindsan::watch {

// Reports the first pointer to or in a struct among the inputs that points to no memory. False if
// there is none.
bool report_garbage_pointer(Watcher& watcher, Fields& arguments, const Event& call);

}  // namespace bindsan::watch
