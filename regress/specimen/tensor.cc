#include "regress/specimen/tensor.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/full.h>

#include <algorithm>

namespace specimen {

at::Tensor defined(sp_tensor handle) {
  at::Tensor tensor = *get(handle);
  require(tensor.defined(), "the tensor is undefined");
  return tensor;
}

sp_tensor new_tensor(at::Tensor tensor) {
  return NewHandle<sp_tensor>(std::move(tensor)).hand_over();
}

at::ScalarType scalar_type_of(sp_dtype dtype) {
  constexpr std::array kTypes = {at::kFloat, at::kDouble, at::kLong, at::kByte};
  require(static_cast<size_t>(dtype) < kTypes.size(), "there is no such dtype");
  return kTypes[dtype];
}

at::IntArrayRef integers(const int64_t* elements, size_t count) {
  return {array_of(elements, count).data(), count};
}

size_t bytes_needed(at::IntArrayRef sizes, at::ScalarType type) {
  size_t bytes = at::elementSize(type);
  for (const int64_t size : sizes) {
    require(size >= 0 && !__builtin_mul_overflow(bytes, size, &bytes),
            "a size is negative or too large");
  }
  return bytes;
}

at::Tensor view_of(void* data, at::IntArrayRef sizes, at::ScalarType type, HostResource resource) {
  return at::for_blob(data, sizes)
      .context(new HostResource(std::move(resource)),
               [](void* owned) { delete static_cast<HostResource*>(owned); })
      .options(type)
      .make_tensor();
}

TensorList::TensorList(std::span<const at::Tensor> tensors, sp_tensor_allocator_fn allocate,
                       void* context) {
  require(allocate != nullptr, "the allocator is null");
  handles_.reserve(tensors.size());
  for (const at::Tensor& tensor : tensors) handles_.emplace_back(tensor);
  destination_ = array_of(allocate(context, tensors.size()), tensors.size());
}

void TensorList::hand_over() noexcept {
  std::ranges::transform(handles_, destination_.begin(), &NewHandle<sp_tensor>::hand_over);
}

}  // namespace specimen

using namespace specimen;

sp_tensor sp_tensor_undefined() {
  return barrier([] { return new_tensor({}); });
}

sp_tensor sp_tensor_full(const int64_t* sizes, size_t rank, double value, sp_dtype dtype) {
  return barrier(
      [&] { return new_tensor(at::full(integers(sizes, rank), value, scalar_type_of(dtype))); });
}

sp_tensor sp_tensor_from_values(const float* values, size_t count) {
  return barrier([&] {
    const at::Tensor tensor = at::empty({static_cast<int64_t>(count)}, at::kFloat);
    std::ranges::copy(array_of(values, count), tensor.data_ptr<float>());
    return new_tensor(tensor);
  });
}

sp_tensor sp_tensor_wrap(void* data, size_t byte_count, const int64_t* sizes, size_t rank,
                         sp_dtype dtype, sp_deleter_fn deleter, void* context) {
  return barrier([&] {
    HostResource resource(deleter, context);  // First, so that every failure below runs it.
    const at::ScalarType type = scalar_type_of(dtype);
    require(data != nullptr || byte_count == 0, "the data is null");
    require(reinterpret_cast<uintptr_t>(data) % at::elementSize(type) == 0,
            "the data is not aligned");
    require(bytes_needed(integers(sizes, rank), type) <= byte_count,
            "the data is too short for the sizes");
    return new_tensor(view_of(data, integers(sizes, rank), type, std::move(resource)));
  });
}

sp_tensor sp_tensor_alias(sp_tensor tensor) {
  return barrier([&] { return new_tensor(*get(tensor)); });
}

sp_tensor sp_tensor_clone(sp_tensor tensor) {
  return barrier([&] { return new_tensor(defined(tensor).clone()); });
}

sp_tensor sp_tensor_contiguous(sp_tensor tensor) {
  return barrier([&] { return new_tensor(defined(tensor).contiguous()); });
}

sp_tensor sp_tensor_to_device(sp_tensor tensor, sp_device device) {
  return barrier(
      [&] { return new_tensor(defined(tensor).to(device == SP_CUDA ? at::kCUDA : at::kCPU)); });
}

void sp_tensor_release(sp_tensor tensor) {
  barrier([&] { take(tensor); });
}

size_t sp_tensor_numel(sp_tensor tensor) {
  return barrier([&] { return static_cast<size_t>(defined(tensor).numel()); });
}

const int64_t* sp_tensor_sizes(sp_tensor tensor, size_t* rank) {
  return barrier([&] {
    const at::IntArrayRef sizes = defined(tensor).sizes();
    array_of(rank, 1).front() = sizes.size();
    return sizes.data();
  });
}

const void* sp_tensor_data(sp_tensor tensor, size_t* byte_count) {
  return barrier([&] {
    const at::Tensor source = defined(tensor);
    // A contiguous copy would be gone by the time that the host reads it.
    require(source.is_contiguous(), "the tensor is not contiguous");
    require(source.is_cpu(), "the tensor is not on the CPU");
    array_of(byte_count, 1).front() = source.nbytes();
    return source.const_data_ptr();
  });
}

void sp_tensor_copy_to(sp_tensor tensor, float* out, size_t capacity) {
  barrier([&] {
    const at::Tensor source = defined(tensor);
    require(std::cmp_less_equal(source.numel(), capacity), "the buffer is too small");
    const at::Tensor floats = source.to(at::kCPU, at::kFloat).contiguous();
    std::copy_n(floats.const_data_ptr<float>(), floats.numel(), array_of(out, capacity).begin());
  });
}

char* sp_tensor_describe(sp_tensor tensor) {
  return barrier([&] {
    const at::Tensor source = *get(tensor);
    return copy_string(source.defined() ? c10::str(source.dtype(), source.sizes()) : "undefined")
        .release();
  });
}

sp_tensor sp_tensor_transpose(sp_tensor tensor, int64_t dim0, int64_t dim1) {
  return barrier([&] { return new_tensor(defined(tensor).transpose(dim0, dim1)); });
}

sp_tensor sp_tensor_reshape(sp_tensor tensor, const int64_t* sizes, size_t rank) {
  return barrier([&] { return new_tensor(defined(tensor).reshape(integers(sizes, rank))); });
}

sp_tensor sp_tensor_add(sp_tensor left, sp_tensor right) {
  return barrier([&] { return new_tensor(defined(left).add(defined(right))); });
}

sp_tensor sp_tensor_matmul(sp_tensor left, sp_tensor right) {
  return barrier([&] { return new_tensor(defined(left).matmul(defined(right))); });
}

sp_tensor sp_tensor_sum(sp_tensor tensor, const int64_t* axes, size_t axis_count) {
  return barrier([&] {
    const at::Tensor source = defined(tensor);
    return new_tensor(axes == nullptr ? source.sum() : source.sum(integers(axes, axis_count)));
  });
}

sp_tensor sp_tensor_cat(const sp_tensor* tensors, size_t count, int64_t dim) {
  return barrier([&] {
    std::vector<at::Tensor> parts;
    parts.reserve(count);
    for (sp_tensor tensor : array_of(tensors, count)) parts.push_back(defined(tensor));
    return new_tensor(at::cat(parts, dim));
  });
}

sp_tensor sp_tensor_conv2d(sp_tensor input, sp_tensor weight, sp_tensor bias) {
  return barrier([&] {
    return new_tensor(at::conv2d(defined(input), defined(weight),
                                 bias == nullptr ? at::Tensor() : defined(bias)));
  });
}

void sp_tensor_sort(sp_tensor tensor, int64_t dim, sp_tensor* values, sp_tensor* indices) {
  barrier([&] {
    require(values != nullptr && indices != nullptr, "an output is null");
    const auto [sorted, order] = defined(tensor).sort(dim);
    // Both exist before either is handed over, so a failure in between leaks nothing.
    NewHandle<sp_tensor> first(sorted);
    NewHandle<sp_tensor> second(order);
    *values = first.hand_over();
    *indices = second.hand_over();
  });
}

void sp_tensor_unbind(sp_tensor tensor, int64_t dim, sp_tensor_allocator_fn allocate,
                      void* context) {
  barrier([&] { TensorList(defined(tensor).unbind(dim), allocate, context).hand_over(); });
}
