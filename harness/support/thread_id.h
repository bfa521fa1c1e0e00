#pragma once

#include <sys/syscall.h>
#include <unistd.h>

namespace bindsan {

// glibc has gettid only from 2.30.
inline pid_t thread_id() { return static_cast<pid_t>(syscall(SYS_gettid)); }

}  // namespace bindsan
