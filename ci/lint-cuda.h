// What clang-tidy must know to read a kernel without CUDA's toolkit.
#pragma once

#include <__clang_cuda_builtin_vars.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier)
#define __global__ __attribute__((global))

int cudaConfigureCall(unsigned long blocks, unsigned long threads);
