// A binding of a simulated GPU, so that all that the harness does with one is tested without any.
#pragma once

#include <cstddef>

extern "C" {

// The kernel fails only when it is waited for.
void dv_launch(bool faults, bool asserts);
void dv_use_scratch(bool frees);
char dv_peek(bool reads);
// How many kernels this process has launched.
size_t dv_launches();

}  // extern "C"
