// For what only a loaded library can tell. `bindsan` never loads one, so it asks a worker.
#pragma once

#include <string>
#include <vector>

#include "harness/support/files.h"

namespace bindsan {

// In the worker's scratch folder: what the steps have given, or why they could not.
constexpr const char* kAnswerFile = "answer";

// The worker's side, confined to `scratch`. A step is the absolute path of a library to load; or
// the name of a function of one that is loaded, which gives a text, or with `#` first, a number.
[[noreturn]] void inspect(const fs::path& scratch, const std::vector<std::string>& steps);

}  // namespace bindsan
