// Faulty replacements for the specimen's tensor functions. faults.txt says how they are used.
#include <ATen/ops/conv2d.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "regress/specimen/tensor.h"

using namespace specimen;

namespace {

// Hidden from the optimiser, which would otherwise drop a block that nothing reads.
template <typename T>
[[gnu::noinline]] T* heap_copy(std::span<const T> elements) {
  T* copy = new T[elements.size()];
  std::ranges::copy(elements, copy);
  return copy;
}

std::string description(sp_tensor tensor) {
  return c10::str(defined(tensor).dtype(), defined(tensor).sizes());
}

at::ScalarType checked_type(size_t byte_count, at::IntArrayRef sizes, sp_dtype dtype) {
  require(bytes_needed(sizes, scalar_type_of(dtype)) <= byte_count,
          "the data is too short for the sizes");
  return scalar_type_of(dtype);
}

}  // namespace

extern "C" {

// from_blob makes no copy.
sp_tensor keeps_values_in_sp_tensor_from_values(const float* values, size_t count) {
  return barrier([&] {
    return new_tensor(at::from_blob(const_cast<float*>(values), {static_cast<int64_t>(count)}));
  });
}

// Once the copy has been used, nothing deletes it.
sp_tensor leaks_sizes_in_sp_tensor_reshape(sp_tensor tensor, const int64_t* sizes, size_t rank) {
  return barrier([&] {
    std::unique_ptr<int64_t[]> copy(heap_copy(array_of(sizes, rank)));
    sp_tensor result = new_tensor(defined(tensor).reshape(integers(copy.get(), rank)));
    std::ignore = copy.release();
    return result;
  });
}

// new[] is undone with plain delete.
sp_tensor deletes_array_in_sp_tensor_reshape(sp_tensor tensor, const int64_t* sizes, size_t rank) {
  return barrier([&] {
    const std::unique_ptr<int64_t> copy(heap_copy(array_of(sizes, rank)));
    return new_tensor(defined(tensor).reshape(integers(copy.get(), rank)));
  });
}

// For a strided tensor, the pointer is into a copy that dies at the semicolon.
const void* views_copy_in_sp_tensor_data(sp_tensor tensor, size_t* byte_count) {
  return barrier([&] {
    *byte_count = defined(tensor).nbytes();
    return defined(tensor).contiguous().const_data_ptr();
  });
}

// The default for a null list lives only inside the `if`.
sp_tensor views_default_in_sp_tensor_sum(sp_tensor tensor, const int64_t* axes, size_t axis_count) {
  return barrier([&] {
    const at::Tensor source = defined(tensor);
    at::IntArrayRef chosen(axes, axis_count);
    if (axes == nullptr) {
      std::vector<int64_t> all(source.dim());
      std::iota(all.begin(), all.end(), 0);
      chosen = all;
    }
    return new_tensor(source.sum(chosen.vec()));
  });
}

// The buffer is sized for floats, and the bytes are those of the tensor's own dtype.
void copies_bytes_in_sp_tensor_copy_to(sp_tensor tensor, float* out, size_t capacity) {
  barrier([&] {
    const at::Tensor source = defined(tensor).contiguous();
    require(std::cmp_less_equal(source.numel(), capacity), "the buffer is too small");
    if (source.numel() > 0) std::memcpy(out, source.const_data_ptr(), source.nbytes());
  });
}

// There is no room for the terminator.
char* omits_terminator_in_sp_tensor_describe(sp_tensor tensor) {
  return barrier([&] { return heap_copy<char>(description(tensor)); });
}

// strdup uses malloc, and sp_string_free uses delete[].
char* uses_strdup_in_sp_tensor_describe(sp_tensor tensor) {
  return barrier([&] { return strdup(description(tensor).c_str()); });
}

// The byte count is compared with a number of elements.
sp_tensor counts_elements_in_sp_tensor_wrap(void* data, size_t byte_count, const int64_t* sizes,
                                            size_t rank, sp_dtype dtype, sp_deleter_fn deleter,
                                            void* context) {
  return barrier([&] {
    HostResource resource(deleter, context);
    checked_type(byte_count, integers(sizes, rank), SP_UINT8);
    return new_tensor(
        view_of(data, integers(sizes, rank), scalar_type_of(dtype), std::move(resource)));
  });
}

// The deleter goes with the handle, while views of the tensor live on.
sp_tensor deletes_early_in_sp_tensor_wrap(void* data, size_t byte_count, const int64_t* sizes,
                                          size_t rank, sp_dtype dtype, sp_deleter_fn deleter,
                                          void* context) {
  struct Wrapped {
    HostResource resource;
    at::Tensor tensor;
  };
  return barrier([&] {
    const auto wrapped = std::make_shared<Wrapped>(HostResource(deleter, context));
    const at::IntArrayRef shape = integers(sizes, rank);
    wrapped->tensor = at::from_blob(data, shape, checked_type(byte_count, shape, dtype));
    return NewHandle<sp_tensor>(std::shared_ptr<at::Tensor>(wrapped, &wrapped->tensor)).hand_over();
  });
}

// The shortcut for an empty tensor forgets the deleter.
sp_tensor skips_deleter_in_sp_tensor_wrap(void* data, size_t byte_count, const int64_t* sizes,
                                          size_t rank, sp_dtype dtype, sp_deleter_fn deleter,
                                          void* context) {
  return barrier([&] {
    const at::IntArrayRef shape = integers(sizes, rank);
    if (std::ranges::count(shape, 0) > 0)
      return new_tensor(at::empty(shape, scalar_type_of(dtype)));
    HostResource resource(deleter, context);
    return new_tensor(
        view_of(data, shape, checked_type(byte_count, shape, dtype), std::move(resource)));
  });
}

// One variant of the result is the caller's own handle.
sp_tensor returns_same_in_sp_tensor_contiguous(sp_tensor tensor) {
  return barrier([&] {
    return defined(tensor).is_contiguous() ? tensor : new_tensor(defined(tensor).contiguous());
  });
}

// The input is examined before the barrier, and an undefined tensor has no device to ask about.
sp_tensor checks_outside_in_sp_tensor_conv2d(sp_tensor input, sp_tensor weight, sp_tensor bias) {
  const at::Tensor image = barrier([&] { return *get(input); });
  if (sp_last_error() != nullptr) return nullptr;
  if (image.dim() == 1 && image.device().is_cpu()) {
    set_error("an image has more than one dimension");
    return nullptr;
  }
  return barrier([&] {
    return new_tensor(
        at::conv2d(image, defined(weight), bias == nullptr ? at::Tensor() : defined(bias)));
  });
}

// The first handle is out before the second is made, which can fail.
void leaks_first_in_sp_tensor_sort(sp_tensor tensor, int64_t dim, sp_tensor* values,
                                   sp_tensor* indices) {
  barrier([&] {
    const auto [sorted, order] = defined(tensor).sort(dim);
    *values = new_tensor(sorted);
    *indices = new_tensor(order);
  });
}

// The shortcut for a tensor with nothing to sort writes only one output.
void skips_indices_in_sp_tensor_sort(sp_tensor tensor, int64_t dim, sp_tensor* values,
                                     sp_tensor* indices) {
  barrier([&] {
    const auto [sorted, order] = defined(tensor).sort(dim);
    NewHandle<sp_tensor> first(sorted);
    if (sorted.numel() > 0) *indices = new_tensor(order);
    *values = first.hand_over();
  });
}

// There is no barrier.
sp_tensor lacks_barrier_in_sp_tensor_matmul(sp_tensor left, sp_tensor right) {
  set_error("");
  return new_tensor(defined(left).matmul(defined(right)));
}

sp_tensor swaps_operands_in_sp_tensor_matmul(sp_tensor left, sp_tensor right) {
  return barrier([&] { return new_tensor(defined(right).matmul(defined(left))); });
}

sp_tensor forgets_last_in_sp_tensor_add(sp_tensor left, sp_tensor right) {
  return barrier([&] {
    const at::Tensor sum = defined(left).add(defined(right));
    if (sum.dim() != 1 || sum.numel() < 2) return new_tensor(sum);
    at::Tensor result = at::empty(sum.sizes(), sum.options());
    result.slice(0, 0, -1).copy_(sum.slice(0, 0, -1));
    return new_tensor(result);
  });
}

// After the catch, control falls off the end.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wreturn-type"
sp_tensor returns_nothing_in_sp_tensor_add(sp_tensor left, sp_tensor right) {
  try {
    set_error("");
    return new_tensor(defined(left).add(defined(right)));
  } catch (const std::exception& error) {
    set_error(error.what());
  }
}
#pragma GCC diagnostic pop

// The first allocator is cached, although a host's callback is good for one call only.
void caches_allocator_in_sp_tensor_unbind(sp_tensor tensor, int64_t dim,
                                          sp_tensor_allocator_fn allocate, void* context) {
  static thread_local std::weak_ptr<at::Tensor> cached_for;
  static thread_local sp_tensor_allocator_fn cached = nullptr;
  barrier([&] {
    if (cached_for.lock() != get(tensor)) cached = allocate;
    cached_for = get(tensor);
    TensorList(defined(tensor).unbind(dim), cached, context).hand_over();
  });
}

}  // extern "C"
