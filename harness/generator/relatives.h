// Operators that are written from one another need the same arguments, and lack the same checks.
#pragma once

#include <vector>

#include "harness/generator/call_editor.h"

namespace bindsan {

// For each function, those aimed at that have a name like its own, as pool2d, pool3d.out and
// _pool2d_backward do, or that share a rare parameter with it.
std::vector<std::vector<int>> relatives_in(const Api& api);

// Gives `call` each argument that `model` has under the same name and type.
void take_arguments(CallEditor& call, CallEditor& model);

}  // namespace bindsan
