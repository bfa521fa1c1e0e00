/* mica: small dense tensors, and bundles that hold them by name.
 *
 * Every function returns MICA_OK or the reason it failed. Results come back through the last
 * parameters, which are written on success and left alone on failure. Pointers must not be NULL
 * unless stated, except that an array of length zero may be. Arguments are not used after a call
 * returns unless stated. An object may be used or freed on any thread, but by one at a time.
 */
#ifndef MICA_STATUS_H_
#define MICA_STATUS_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MICA_MAX_RANK 8
#define MICA_MAX_ELEMENTS 1048576
#define MICA_MAX_PIECES 64

typedef enum mica_status {
  MICA_OK = 0,
  MICA_ERR_INVALID = 1,
  MICA_ERR_TOO_LARGE = 2,
  MICA_ERR_NOT_FOUND = 3,
  MICA_ERR_NO_MEMORY = 4,
  MICA_ERR_INTERNAL = 5
} mica_status;

typedef enum mica_dtype { MICA_U8, MICA_I32, MICA_F32, MICA_F64 } mica_dtype;

typedef struct mica_tensor mica_tensor;
typedef struct mica_bundle mica_bundle;
typedef struct mica_cursor mica_cursor;

typedef void (*mica_deleter_fn)(void* data, void* user);

/* Copies the message of this thread's latest failure into buf, cut to fit cap bytes with its
 * terminator. Nothing is written if cap is 0. */
mica_status mica_last_error(char* buf, size_t cap);

/* The size of one element in bytes. */
mica_status mica_dtype_size(mica_dtype dtype, size_t* out_size);

/* Frees a string that mica_tensor_describe made. */
mica_status mica_string_free(char* text);

/* ---- Tensors ----
 * Elements are in row-major order. A tensor that a function hands back is yours to free with
 * mica_tensor_free, in any order, unless the function says otherwise. */

mica_status mica_tensor_zeros(mica_dtype dtype, const int64_t* shape, size_t rank,
                              mica_tensor** out);

/* Makes a tensor from a copy of data. nbytes must be exactly what the shape and dtype call for. */
mica_status mica_tensor_from_data(mica_dtype dtype, const int64_t* shape, size_t rank,
                                  const void* data, size_t nbytes, mica_tensor** out);

/* Like mica_tensor_from_data, but uses data in place. Keep it alive until deleter(data, user) is
 * called, which happens once, when the last tensor that shares it is gone. If the call fails, the
 * deleter is not called and the buffer is still yours. */
mica_status mica_tensor_wrap(mica_dtype dtype, const int64_t* shape, size_t rank, void* data,
                             size_t nbytes, mica_deleter_fn deleter, void* user, mica_tensor** out);

/* Freeing NULL does nothing. */
mica_status mica_tensor_free(mica_tensor* tensor);

mica_status mica_tensor_dtype(const mica_tensor* tensor, mica_dtype* out_dtype);

/* *out_shape points at *out_rank extents inside the tensor, and is good for as long as it lives. */
mica_status mica_tensor_shape(const mica_tensor* tensor, const int64_t** out_shape,
                              size_t* out_rank);

mica_status mica_tensor_nbytes(const mica_tensor* tensor, size_t* out_nbytes);

/* Copies all the elements to dst. Fails if dst_bytes is less than mica_tensor_nbytes. */
mica_status mica_tensor_read(const mica_tensor* tensor, void* dst, size_t dst_bytes);

/* Sets every element. Values out of an integer type's range are clamped. */
mica_status mica_tensor_fill(mica_tensor* tensor, double value);

/* A new tensor that shares the same elements under another shape. */
mica_status mica_tensor_reshape(const mica_tensor* tensor, const int64_t* shape, size_t rank,
                                mica_tensor** out);

/* A new tensor with the elements converted to dtype. */
mica_status mica_tensor_cast(const mica_tensor* tensor, mica_dtype dtype, mica_tensor** out);

/* The sum of two tensors of the same shape, in the dtype of a. */
mica_status mica_tensor_add(const mica_tensor* a, const mica_tensor* b, mica_tensor** out);

/* Cuts the first axis into count nearly equal parts, 1 to MICA_MAX_PIECES of them, which share the
 * tensor's elements. out_pieces must have room for count tensors; free each of them. */
mica_status mica_tensor_split(const mica_tensor* tensor, size_t count, mica_tensor** out_pieces);

/* Labels the tensor with a copy of name. */
mica_status mica_tensor_set_name(mica_tensor* tensor, const char* name);

/* The label, or "" if there is none. The string belongs to the tensor and lasts until the tensor is
 * renamed or freed. */
mica_status mica_tensor_name(const mica_tensor* tensor, const char** out_name);

/* A summary such as "bias f32[2,3]". Free it with mica_string_free. */
mica_status mica_tensor_describe(const mica_tensor* tensor, char** out_text);

/* ---- Bundles ---- */

mica_status mica_bundle_create(mica_bundle** out);

/* Close the bundle's cursors first. */
mica_status mica_bundle_free(mica_bundle* bundle);

/* Stores the tensor under key, replacing what was there. The bundle makes its own reference to the
 * elements, so you still have to free your tensor, and may do so at once. */
mica_status mica_bundle_put(mica_bundle* bundle, const char* key, const mica_tensor* tensor);

/* Looks up key. The bundle owns the result: do not free it, and do not use it after the key is
 * replaced or the bundle is freed. */
mica_status mica_bundle_get(const mica_bundle* bundle, const char* key, const mica_tensor** out);

/* Starts a walk over the keys in sorted order. The bundle must outlive the cursor. */
mica_status mica_cursor_open(const mica_bundle* bundle, mica_cursor** out);

/* Sets *out_key to the next key, or to NULL at the end. Keys live as long as the bundle. */
mica_status mica_cursor_next(mica_cursor* cursor, const char** out_key);

mica_status mica_cursor_close(mica_cursor* cursor);

#ifdef __cplusplus
}
#endif

#endif /* MICA_STATUS_H_ */
