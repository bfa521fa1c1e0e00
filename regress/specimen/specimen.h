// The specimen: a small C binding of libtorch that a garbage-collected host can use safely.
//
// No function lets an exception out. One that fails returns null or zero, leaves its outputs alone,
// and sets the calling thread's error. Handles are checked, so one that is null, released or of
// another type is an error and never a crash. Each handle that a function gives belongs to the
// caller, who releases it once, on any thread and in any order. Unless a function says otherwise,
// it is done with its arrays and strings when it returns.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct sp_tensor_opaque* sp_tensor;
typedef struct sp_module_opaque* sp_module;
typedef struct sp_session_opaque* sp_session;

typedef enum sp_dtype { SP_FLOAT32, SP_FLOAT64, SP_INT64, SP_UINT8 } sp_dtype;
typedef enum sp_device { SP_CPU, SP_CUDA } sp_device;

typedef void (*sp_deleter_fn)(void* context);
// Each returns room for `count` results, and may return null if that is zero.
typedef sp_tensor* (*sp_tensor_allocator_fn)(void* context, size_t count);
typedef char** (*sp_string_allocator_fn)(void* context, size_t count);
// The callback owns `input`, and gives up ownership of the tensor that it returns.
typedef sp_tensor (*sp_forward_fn)(void* context, sp_tensor input);

// Why this thread's latest call failed, or null. The text is valid until its next call.
const char* sp_last_error(void);
void sp_string_free(char* text);

// Tensors

sp_tensor sp_tensor_undefined(void);
sp_tensor sp_tensor_full(const int64_t* sizes, size_t rank, double value, sp_dtype dtype);
// A vector with a copy of the values.
sp_tensor sp_tensor_from_values(const float* values, size_t count);
// Uses `data` in place. The deleter runs exactly once: when the last view is gone, or on failure.
sp_tensor sp_tensor_wrap(void* data, size_t byte_count, const int64_t* sizes, size_t rank,
                         sp_dtype dtype, sp_deleter_fn deleter, void* context);
// Another handle to the same tensor.
sp_tensor sp_tensor_alias(sp_tensor tensor);
sp_tensor sp_tensor_clone(sp_tensor tensor);
sp_tensor sp_tensor_contiguous(sp_tensor tensor);
sp_tensor sp_tensor_to_device(sp_tensor tensor, sp_device device);
void sp_tensor_release(sp_tensor tensor);

size_t sp_tensor_numel(sp_tensor tensor);
// The array is valid while the tensor is.
const int64_t* sp_tensor_sizes(sp_tensor tensor, size_t* rank);
// The elements of a contiguous tensor on the CPU, valid while the tensor is.
const void* sp_tensor_data(sp_tensor tensor, size_t* byte_count);
// Converts all elements into `out`, which has room for `capacity`.
void sp_tensor_copy_to(sp_tensor tensor, float* out, size_t capacity);
// Free the result with sp_string_free.
char* sp_tensor_describe(sp_tensor tensor);

sp_tensor sp_tensor_transpose(sp_tensor tensor, int64_t dim0, int64_t dim1);
sp_tensor sp_tensor_reshape(sp_tensor tensor, const int64_t* sizes, size_t rank);
sp_tensor sp_tensor_add(sp_tensor left, sp_tensor right);
sp_tensor sp_tensor_matmul(sp_tensor left, sp_tensor right);
// `axes` may be null, for all of them.
sp_tensor sp_tensor_sum(sp_tensor tensor, const int64_t* axes, size_t axis_count);
sp_tensor sp_tensor_cat(const sp_tensor* tensors, size_t count, int64_t dim);
// `bias` may be null.
sp_tensor sp_tensor_conv2d(sp_tensor input, sp_tensor weight, sp_tensor bias);
void sp_tensor_sort(sp_tensor tensor, int64_t dim, sp_tensor* values, sp_tensor* indices);
void sp_tensor_unbind(sp_tensor tensor, int64_t dim, sp_tensor_allocator_fn allocate,
                      void* context);

// Modules

sp_module sp_linear_new(int64_t in_features, int64_t out_features, bool has_bias);
sp_module sp_conv2d_new(int64_t in_channels, int64_t out_channels, int64_t kernel, int64_t padding);
sp_module sp_max_pool2d_new(int64_t kernel);
sp_module sp_relu_new(void);
sp_module sp_flatten_new(void);
sp_module sp_sequential_new(void);
// `forward` may be called until the deleter runs, which it does exactly once.
sp_module sp_custom_new(sp_forward_fn forward, sp_deleter_fn deleter, void* context);
// Loads a TorchScript file.
sp_module sp_script_load(const char* path);
void sp_module_release(sp_module module);

// The sequence shares `layer`, whose handle can be released at any time.
void sp_sequential_append(sp_module sequence, const char* name, sp_module layer);
sp_tensor sp_module_forward(sp_module module, sp_tensor input);
// Null, with no error, if the module has no such parameter.
sp_tensor sp_module_parameter(sp_module module, const char* name);
// Free each name with sp_string_free.
void sp_module_named_parameters(sp_module module, sp_tensor_allocator_fn allocate_tensors,
                                sp_string_allocator_fn allocate_names, void* context);

// Sessions

// Fields are only ever added at the end. One that lies beyond `struct_size` is never read, so a
// host that was built against an older header keeps working.
typedef struct sp_session_options {
  size_t struct_size;
  int32_t device_id;
  bool tracks_gradients;
  size_t max_input_elements;  // Zero for no limit.
  // Added in version 2. May be null, for "cpu".
  const char* provider;
} sp_session_options;

// The session shares `module`, whose handle can be released at any time.
sp_session sp_session_new(sp_module module, const sp_session_options* options);
sp_tensor sp_session_run(sp_session session, sp_tensor input);
// Free the result with sp_string_free.
char* sp_session_provider(sp_session session);
void sp_session_release(sp_session session);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
