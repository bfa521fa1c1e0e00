#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "regress/specimen/boundary.h"
#include "regress/specimen/handles.h"

namespace specimen {

template <>
struct ObjectOf<sp_tensor> {
  using Type = at::Tensor;
};

// The tensor behind a handle. Throws if it is undefined.
at::Tensor defined(sp_tensor handle);

sp_tensor new_tensor(at::Tensor tensor);

at::ScalarType scalar_type_of(sp_dtype dtype);

at::IntArrayRef integers(const int64_t* elements, size_t count);

// How many bytes a contiguous tensor needs. Throws if a size is negative or that overflows.
size_t bytes_needed(at::IntArrayRef sizes, at::ScalarType type);

// A tensor over the host's memory, which keeps `resource` for as long as any view lives.
at::Tensor view_of(void* data, at::IntArrayRef sizes, at::ScalarType type, HostResource resource);

// Passes handles to an allocator's array: all of them, or if anything fails, none.
class TensorList {
 public:
  TensorList(std::span<const at::Tensor> tensors, sp_tensor_allocator_fn allocate, void* context);
  void hand_over() noexcept;

 private:
  std::vector<NewHandle<sp_tensor>> handles_;
  std::span<sp_tensor> destination_;
};

}  // namespace specimen
