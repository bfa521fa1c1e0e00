#pragma once

#include <cstdint>
#include <string>

#include "harness/exec/host.h"

namespace bindsan {

// What the host knows of a crash that is happening now at `address`, which may be zero: the
// function at fault, and if it knows better than the sanitizer, a kind and a summary. There is no
// function if a correct host would not have got this far. `is_on_own_thread` is for one of the
// library.
Fault explain_crash(Host& host, uintptr_t address, const std::string& reported_kind,
                    bool is_on_own_thread);

// For the running call, after which the GPU has given that error.
Fault describe_device_fault(const Host& host, const char* error);

}  // namespace bindsan
