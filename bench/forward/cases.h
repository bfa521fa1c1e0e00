// What there is to time.
#pragma once

#include <vector>

#include "harness/support/files.h"

namespace bindsan::bench {

// The user's own forward pass.
struct OwnPass {
  fs::path script;  // TorchScript.
  fs::path expected;
  fs::path program;  // If there is one, `script` is only the file that it may load.
  fs::path target;
  size_t timed_calls = 1;
  std::vector<int64_t> shape = {1, 3, 224, 224};  // Of the input. The first is the batch.
};

// Each is for the CPU, and for the GPU if there is one. They throw InputError.
void add_networks();
void add_script(const OwnPass& own);

// On the device of its target.
void add_program(const OwnPass& own);

}  // namespace bindsan::bench
