// The reference for a program of the user's, whose handles say nothing about its tensors.
#pragma once

#include <functional>

#include "harness/support/files.h"

namespace bindsan::bench {

// Runs the pass once. Throws InputError unless the last tensor that libtorch gives it has the
// numbers that are in the file.
void require_expected_output(const std::function<void()>& pass, const fs::path& file);

}  // namespace bindsan::bench
