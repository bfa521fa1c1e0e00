// The limits of `ulimit`. Past one, a worker dies in ways that look like faults of the binding.
#pragma once

#include <string>
#include <system_error>

namespace bindsan {

// Raises this process's limits as far as so many jobs need. Throws InputError, which names the
// limit, if one is too low and cannot be raised.
void require_room_for_workers(unsigned jobs);

// Which limit a system call has run into. Empty if it has failed for another reason.
std::string limit_behind(const std::error_code& error);

}  // namespace bindsan
