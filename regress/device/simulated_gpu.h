// Takes the place of the CUDA plug-in.
#pragma once

#include "harness/runtime/plugin.h"

// Leaves the GPU in that state for good.
void simulate_kernel(BindsanGpuState outcome);

const BindsanGpuHooks& simulated_gpu_hooks();
