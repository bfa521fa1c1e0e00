// The known crash patterns, tried on every function of a model before any random search:
//   - each function is called, and its handles are released on the finalizer thread, oldest first
//     and newest first, while the rest are still used;
//   - an undefined, an empty and a strided tensor reach each tensor parameter;
//   - each new object goes straight to each function that takes it, which enumerates every
//     container while it is empty and runs the callbacks that it was made with.
#pragma once

#include <vector>

#include "harness/program/program.h"

namespace bindsan {

// The same programs for the same model, every time.
std::vector<Program> sweep(const Api& api);

}  // namespace bindsan
