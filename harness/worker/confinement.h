// Keeps a binding that runs wild away from the user's files and processes.
#pragma once

#include "harness/api/device.h"
#include "harness/support/files.h"

namespace bindsan {

// Whether the kernel has Landlock.
bool can_confine();

// From now on, this thread and all that it starts can write only below `scratch`, and to
// what `device` needs. Does nothing if the kernel has no Landlock.
void confine_to(const fs::path& scratch, Device device);

// No core dumps, and a write past the largest file size fails as on a full disk.
void limit_disk_use();

}  // namespace bindsan
