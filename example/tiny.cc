#include "tiny.h"

#include <ATen/ops/add.h>
#include <ATen/ops/matmul.h>
#include <ATen/ops/ones.h>

#include <array>
#include <cstdio>

struct tiny_tensor {  // NOLINT(readability-identifier-naming): part of a C interface.
  at::Tensor value;
};

namespace {

thread_local std::array<char, 256> last_error;

template <typename Make>
tiny_tensor* guarded(const Make& make) {
  last_error.front() = '\0';
  try {
    return new tiny_tensor{make()};
  } catch (const std::exception& error) {
    std::snprintf(last_error.data(), last_error.size(), "%s", error.what());
    return nullptr;
  }
}

}  // namespace

const char* tiny_last_error() { return last_error.front() == '\0' ? nullptr : last_error.data(); }

tiny_tensor* tiny_ones(const int64_t* sizes, int rank) {
  return guarded([&] { return at::ones({sizes, static_cast<size_t>(rank)}); });
}

tiny_tensor* tiny_add(const tiny_tensor* left, const tiny_tensor* right) {
  return guarded([&] { return at::add(left->value, right->value); });
}

// The bug for bindsan to find: the product is computed outside the guard.
tiny_tensor* tiny_matmul(const tiny_tensor* left, const tiny_tensor* right) {
  at::Tensor product = at::matmul(left->value, right->value);
  return guarded([&] { return product; });
}

void tiny_free(tiny_tensor* tensor) {
  last_error.front() = '\0';
  delete tensor;
}
