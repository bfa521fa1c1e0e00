// The part of the specimen that has a CUDA kernel of its own.
#pragma once

#include "../specimen/specimen.h"

#ifdef __cplusplus
extern "C" {
#endif

// A float32 copy of a CUDA tensor, with its elements multiplied by the factors in turn.
sp_tensor sp_tensor_scale(sp_tensor tensor, const float* factors, size_t count);
// Fails, through an assertion in libtorch's kernel, if an index is out of range.
sp_tensor sp_tensor_take(sp_tensor tensor, sp_tensor indices);

#ifdef __cplusplus
}
#endif
