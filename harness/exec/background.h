// The threads that a binding starts, which may go wrong after their call has returned.
#pragma once

#include <chrono>

namespace bindsan {

// Until all other threads have ended or wait for something to do, and for `longest` at most.
void wait_for_background_work(std::chrono::milliseconds longest);

// Whether the calling thread is one that the host has not made.
bool is_background_thread();

size_t thread_count();

}  // namespace bindsan
