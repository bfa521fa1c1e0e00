// Faulty replacements for mica's exports. The linker puts one of them in place of the original.
#include <algorithm>
#include <cstdlib>

#include "regress/styles/status/internal.h"

using namespace mica;

extern "C" {

// Points the tensor at the caller's data instead of copying it.
mica_status keeps_data_in_mica_tensor_from_data(mica_dtype dtype, const int64_t* shape, size_t rank,
                                                const void* data, size_t nbytes,
                                                mica_tensor** out) {
  return guarded([&] {
    TensorPtr tensor = make_header(dtype, shape, rank);
    require(nbytes == byte_size(*tensor), "data does not match the shape");
    tensor->data.reset(static_cast<std::byte*>(const_cast<void*>(data)), [](std::byte*) {});
    *out = tensor.release();
  });
}

// Overwrites the entry of an existing key without deleting it.
mica_status forgets_old_entry_in_mica_bundle_put(mica_bundle* bundle, const char* key,
                                                 const mica_tensor* tensor) {
  return guarded([&] {
    auto copy = std::make_unique<mica_tensor>(*tensor);
    mica_tensor*& slot = bundle->entries[key];
    slot = copy.release();
  });
}

// Holds the pieces by raw pointer, so the early ones are lost when a later one fails.
mica_status drops_pieces_in_mica_tensor_split(const mica_tensor* tensor, size_t count,
                                              mica_tensor** out_pieces) {
  return guarded([&] {
    check_split(*tensor, count);
    std::vector<mica_tensor*> pieces(count);
    for (size_t i = 0; i < count; ++i) pieces[i] = make_piece(*tensor, i, count).release();
    std::ranges::copy(pieces, out_pieces);
  });
}

// `auto` copies the shape, and the result points into the copy.
mica_status copies_shape_in_mica_tensor_shape(const mica_tensor* tensor, const int64_t** out_shape,
                                              size_t* out_rank) {
  return guarded([&] {
    const auto shape = tensor->shape;
    *out_shape = shape.data();
    *out_rank = shape.size();
  });
}

// Compares the buffer's size in bytes with the number of elements.
mica_status counts_elements_in_mica_tensor_read(const mica_tensor* tensor, void* dst,
                                                size_t dst_bytes) {
  return guarded([&] {
    require(dst_bytes >= tensor->count, "buffer too small");
    std::copy_n(tensor->data.get(), byte_size(*tensor), static_cast<std::byte*>(dst));
  });
}

// Hands back the argument itself when there is nothing to convert.
mica_status returns_self_in_mica_tensor_cast(const mica_tensor* tensor, mica_dtype dtype,
                                             mica_tensor** out) {
  return guarded([&] {
    *out = dtype == tensor->dtype ? const_cast<mica_tensor*>(tensor)
                                  : convert(*tensor, dtype).release();
  });
}

// Has no guard, though assigning a long name allocates.
mica_status unguarded_in_mica_tensor_set_name(mica_tensor* tensor, const char* name) {
  tensor->name = name;
  return MICA_OK;
}

// Gives memory from new[] to free.
mica_status uses_free_in_mica_string_free(char* text) {
  std::free(text);
  return MICA_OK;
}

// Takes the buffer before checking, so a failed call runs the deleter and the caller does too.
mica_status deletes_on_failure_in_mica_tensor_wrap(mica_dtype dtype, const int64_t* shape,
                                                   size_t rank, void* data, size_t nbytes,
                                                   mica_deleter_fn deleter, void* user,
                                                   mica_tensor** out) {
  return guarded([&] {
    std::shared_ptr<std::byte[]> bytes(static_cast<std::byte*>(data), [=](std::byte* lent) {
      if (deleter) deleter(lent, user);
    });
    TensorPtr tensor = make_header(dtype, shape, rank);
    require(nbytes == byte_size(*tensor), "data does not match the shape");
    tensor->data = std::move(bytes);
    *out = tensor.release();
  });
}

// Reports success at the end of the walk without setting the key to NULL.
mica_status silent_end_in_mica_cursor_next(mica_cursor* cursor, const char** out_key) {
  if (cursor->next == cursor->bundle->entries.end()) return MICA_OK;
  *out_key = (cursor->next++)->first.c_str();
  return MICA_OK;
}

}  // extern "C"
