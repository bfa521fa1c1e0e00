// Changes what is inside a container, and keeps the container valid, so that a loader gets past it.
// Each function returns false, and changes nothing, if the bytes are not of its format.
#pragma once

#include <functional>
#include <string>

#include "harness/support/random.h"

namespace bindsan {

using MutateContent = std::function<void(std::string&)>;

// One entry, whose checksum and sizes are put right.
bool mutate_zip(std::string& bytes, Random& random, const MutateContent& mutate_entry);

// One field of a protocol buffer, at any depth. No schema is needed.
bool mutate_protobuf(std::string& bytes, Random& random, const MutateContent& mutate_string);

}  // namespace bindsan
