#include "regress/styles/status/status.h"

#include <cstdio>

#include "regress/styles/status/internal.h"

using namespace mica;

namespace {

// A caller's buffer. It is given back only once a deleter has been set.
struct Loan {
  ~Loan() {
    if (deleter != nullptr) deleter(data, user);
  }

  mica_deleter_fn deleter = nullptr;
  void* data = nullptr;
  void* user = nullptr;
};

}  // namespace

mica_status mica_last_error(char* buf, size_t cap) {
  if (cap > 0) std::snprintf(buf, cap, "%s", last_message);
  return MICA_OK;
}

mica_status mica_dtype_size(mica_dtype dtype, size_t* out_size) {
  return guarded([&] { *out_size = element_size(dtype); });
}

// NOLINTNEXTLINE(readability-non-const-parameter)
mica_status mica_string_free(char* text) {
  delete[] text;
  return MICA_OK;
}

mica_status mica_tensor_zeros(mica_dtype dtype, const int64_t* shape, size_t rank,
                              mica_tensor** out) {
  return guarded([&] { *out = make_zeros(dtype, shape, rank).release(); });
}

mica_status mica_tensor_from_data(mica_dtype dtype, const int64_t* shape, size_t rank,
                                  const void* data, size_t nbytes, mica_tensor** out) {
  return guarded([&] {
    TensorPtr tensor = make_zeros(dtype, shape, rank);
    require(nbytes == byte_size(*tensor), "data does not match the shape");
    std::copy_n(static_cast<const std::byte*>(data), nbytes, tensor->data.get());
    *out = tensor.release();
  });
}

mica_status mica_tensor_wrap(mica_dtype dtype, const int64_t* shape, size_t rank, void* data,
                             size_t nbytes, mica_deleter_fn deleter, void* user,
                             mica_tensor** out) {
  return guarded([&] {
    TensorPtr tensor = make_header(dtype, shape, rank);
    require(nbytes == byte_size(*tensor), "data does not match the shape");
    auto loan = std::make_shared<Loan>();
    // Nothing below can fail, so the buffer is now ours.
    loan->deleter = deleter;
    loan->data = data;
    loan->user = user;
    tensor->data = std::shared_ptr<std::byte[]>(loan, static_cast<std::byte*>(data));
    *out = tensor.release();
  });
}

mica_status mica_tensor_free(mica_tensor* tensor) {
  delete tensor;
  return MICA_OK;
}

mica_status mica_tensor_dtype(const mica_tensor* tensor, mica_dtype* out_dtype) {
  *out_dtype = tensor->dtype;
  return MICA_OK;
}

mica_status mica_tensor_shape(const mica_tensor* tensor, const int64_t** out_shape,
                              size_t* out_rank) {
  *out_shape = tensor->shape.data();
  *out_rank = tensor->shape.size();
  return MICA_OK;
}

mica_status mica_tensor_nbytes(const mica_tensor* tensor, size_t* out_nbytes) {
  return guarded([&] { *out_nbytes = byte_size(*tensor); });
}

mica_status mica_tensor_read(const mica_tensor* tensor, void* dst, size_t dst_bytes) {
  return guarded([&] {
    require(dst_bytes >= byte_size(*tensor), "buffer too small");
    std::copy_n(tensor->data.get(), byte_size(*tensor), static_cast<std::byte*>(dst));
  });
}

mica_status mica_tensor_fill(mica_tensor* tensor, double value) {
  return guarded([&] {
    for (size_t i = 0; i < tensor->count; ++i) store(*tensor, i, value);
  });
}

mica_status mica_tensor_reshape(const mica_tensor* tensor, const int64_t* shape, size_t rank,
                                mica_tensor** out) {
  return guarded([&] {
    TensorPtr view = make_header(tensor->dtype, shape, rank);
    require(view->count == tensor->count, "the number of elements differs");
    view->data = tensor->data;
    *out = view.release();
  });
}

mica_status mica_tensor_cast(const mica_tensor* tensor, mica_dtype dtype, mica_tensor** out) {
  return guarded([&] { *out = convert(*tensor, dtype).release(); });
}

mica_status mica_tensor_add(const mica_tensor* a, const mica_tensor* b, mica_tensor** out) {
  return guarded([&] {
    require(a->shape == b->shape, "shapes differ");
    TensorPtr sum = make_zeros(a->dtype, a->shape.data(), a->shape.size());
    for (size_t i = 0; i < sum->count; ++i) store(*sum, i, load(*a, i) + load(*b, i));
    *out = sum.release();
  });
}

mica_status mica_tensor_split(const mica_tensor* tensor, size_t count, mica_tensor** out_pieces) {
  return guarded([&] {
    check_split(*tensor, count);
    std::vector<TensorPtr> pieces(count);
    for (size_t i = 0; i < count; ++i) pieces[i] = make_piece(*tensor, i, count);
    for (size_t i = 0; i < count; ++i) out_pieces[i] = pieces[i].release();
  });
}

mica_status mica_tensor_set_name(mica_tensor* tensor, const char* name) {
  return guarded([&] { tensor->name = name; });
}

mica_status mica_tensor_name(const mica_tensor* tensor, const char** out_name) {
  *out_name = tensor->name.c_str();
  return MICA_OK;
}

mica_status mica_tensor_describe(const mica_tensor* tensor, char** out_text) {
  return guarded([&] {
    const std::string text = summary(*tensor);
    char* copy = new char[text.size() + 1];
    std::memcpy(copy, text.c_str(), text.size() + 1);
    *out_text = copy;
  });
}

mica_status mica_bundle_create(mica_bundle** out) {
  return guarded([&] { *out = new mica_bundle; });
}

mica_status mica_bundle_free(mica_bundle* bundle) {
  delete bundle;
  return MICA_OK;
}

mica_status mica_bundle_put(mica_bundle* bundle, const char* key, const mica_tensor* tensor) {
  return guarded([&] {
    // Copied first, because tensor may be the very entry that is replaced.
    auto copy = std::make_unique<mica_tensor>(*tensor);
    mica_tensor*& slot = bundle->entries[key];
    delete slot;
    slot = copy.release();
  });
}

mica_status mica_bundle_get(const mica_bundle* bundle, const char* key, const mica_tensor** out) {
  return guarded([&] {
    const auto found = bundle->entries.find(key);
    require(found != bundle->entries.end(), "no such key", MICA_ERR_NOT_FOUND);
    *out = found->second;
  });
}

mica_status mica_cursor_open(const mica_bundle* bundle, mica_cursor** out) {
  return guarded([&] { *out = new mica_cursor{bundle, bundle->entries.begin()}; });
}

mica_status mica_cursor_next(mica_cursor* cursor, const char** out_key) {
  const bool done = cursor->next == cursor->bundle->entries.end();
  *out_key = done ? nullptr : (cursor->next++)->first.c_str();
  return MICA_OK;
}

mica_status mica_cursor_close(mica_cursor* cursor) {
  delete cursor;
  return MICA_OK;
}
