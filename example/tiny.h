// A very small C binding of libtorch.
#pragma once

#include <cstdint>

struct tiny_tensor;

extern "C" {

// Null if the last call on this thread has succeeded.
const char* tiny_last_error();

tiny_tensor* tiny_ones(const int64_t* sizes, int rank);
tiny_tensor* tiny_add(const tiny_tensor* left, const tiny_tensor* right);
tiny_tensor* tiny_matmul(const tiny_tensor* left, const tiny_tensor* right);
void tiny_free(tiny_tensor* tensor);
}
