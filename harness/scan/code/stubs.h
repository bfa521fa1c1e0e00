// Sees through the procedure linkage table.
#pragma once

#include <optional>

#include "harness/scan/code/image.h"

namespace bindsan {

// The word through which the stub at `address` jumps, if there is a stub.
std::optional<uint64_t> slot_of_stub(const Image& image, uint64_t address);

// The symbol that a call reaches, given a function, a stub or a slot. Empty if none is known.
std::string_view callee_name(const Image& image, uint64_t address);

}  // namespace bindsan
