#pragma once

#include "harness/watch/preload/fields.h"
#include "harness/watch/preload/watcher.h"

namespace bindsan::watch {

// The arguments as a program would state them. What a program cannot state becomes Null, or for
// files and tensor data, a stand-in.
List<Value> record_arguments(Watcher& watcher, Fields& arguments);

}  // namespace bindsan::watch
