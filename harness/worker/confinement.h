// Keeps a binding that runs wild away from the user's files and processes.
#pragma once

#include "harness/api/device.h"
#include "harness/support/files.h"

namespace bindsan {

// Whether the kernel has Landlock.
bool can_confine();

// From here on, this thread and all that it starts can make no socket. With Landlock, they can also
// write only below `folders`, and from Linux 6.12 signal only each other. Throws InputError.
void confine_to(const std::vector<fs::path>& folders, Device device);

// No core dumps, and a write past the largest file size fails as on a full disk.
void limit_disk_use();

}  // namespace bindsan
