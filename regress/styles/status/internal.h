// The objects behind mica's handles, and the helpers that its exports share.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <limits>
#include <map>
#include <memory>
#include <new>
#include <string>
#include <type_traits>
#include <vector>

#include "regress/styles/status/status.h"

struct mica_tensor {
  mica_dtype dtype;
  std::vector<int64_t> shape;
  size_t count;
  std::shared_ptr<std::byte[]> data;
  std::string name;
};

struct mica_bundle {
  using Entries = std::map<std::string, mica_tensor*>;

  mica_bundle() = default;
  mica_bundle(const mica_bundle&) = delete;
  mica_bundle& operator=(const mica_bundle&) = delete;
  ~mica_bundle() {
    for (auto& entry : entries) delete entry.second;
  }

  Entries entries;
};

struct mica_cursor {
  const mica_bundle* bundle;
  // Keys are never erased, so this stays valid while the bundle grows.
  mica_bundle::Entries::const_iterator next;
};

namespace mica {

using TensorPtr = std::unique_ptr<mica_tensor>;

struct Failure {
  mica_status status;
  const char* message;
};

// Always a literal, so that reporting a failure cannot itself fail.
inline thread_local const char* last_message = "";

inline void require(bool ok, const char* message, mica_status status = MICA_ERR_INVALID) {
  if (!ok) throw Failure{status, message};
}

inline mica_status fail(mica_status status, const char* message) {
  last_message = message;
  return status;
}

template <typename Body>
mica_status guarded(Body body) {
  try {
    body();
    return MICA_OK;
  } catch (const Failure& failure) {
    return fail(failure.status, failure.message);
  } catch (const std::bad_alloc&) {
    return fail(MICA_ERR_NO_MEMORY, "out of memory");
  } catch (...) {
    return fail(MICA_ERR_INTERNAL, "internal error");
  }
}

// Calls visit with a zero of the C++ type that dtype names.
template <typename Visit>
auto dispatch(mica_dtype dtype, Visit visit) {
  switch (dtype) {
    case MICA_U8:
      return visit(uint8_t{});
    case MICA_I32:
      return visit(int32_t{});
    case MICA_F32:
      return visit(float{});
    case MICA_F64:
      return visit(double{});
  }
  throw Failure{MICA_ERR_INVALID, "unknown dtype"};
}

inline size_t element_size(mica_dtype dtype) {
  return dispatch(dtype, [](auto zero) { return sizeof zero; });
}

inline size_t byte_size(const mica_tensor& tensor) {
  return tensor.count * element_size(tensor.dtype);
}

// Elements go through memcpy because a wrapped buffer need not be aligned.
inline double load(const mica_tensor& tensor, size_t index) {
  return dispatch(tensor.dtype, [&](auto element) {
    std::memcpy(&element, tensor.data.get() + (index * sizeof element), sizeof element);
    return static_cast<double>(element);
  });
}

inline void store(mica_tensor& tensor, size_t index, double value) {
  dispatch(tensor.dtype, [&]<typename T>(T element) {
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      value = std::isnan(value) ? 0 : std::clamp<double>(value, Limits::min(), Limits::max());
    }
    element = static_cast<T>(value);
    std::memcpy(tensor.data.get() + (index * sizeof element), &element, sizeof element);
  });
}

// A tensor with a checked dtype and shape, and no elements yet.
inline TensorPtr make_header(mica_dtype dtype, const int64_t* shape, size_t rank) {
  element_size(dtype);
  require(rank <= MICA_MAX_RANK, "too many axes", MICA_ERR_TOO_LARGE);
  // An empty axis counts as one here, so that it cannot hide a huge neighbour.
  int64_t bound = 1;
  size_t count = 1;
  for (size_t axis = 0; axis < rank; ++axis) {
    require(shape[axis] >= 0, "negative extent");
    require(shape[axis] <= MICA_MAX_ELEMENTS / bound, "too many elements", MICA_ERR_TOO_LARGE);
    bound *= std::max<int64_t>(shape[axis], 1);
    count *= shape[axis];
  }
  return std::make_unique<mica_tensor>(dtype, std::vector<int64_t>(shape, shape + rank), count);
}

inline TensorPtr make_zeros(mica_dtype dtype, const int64_t* shape, size_t rank) {
  TensorPtr tensor = make_header(dtype, shape, rank);
  tensor->data = std::make_unique<std::byte[]>(byte_size(*tensor));
  return tensor;
}

inline TensorPtr convert(const mica_tensor& tensor, mica_dtype dtype) {
  TensorPtr result = make_zeros(dtype, tensor.shape.data(), tensor.shape.size());
  for (size_t i = 0; i < tensor.count; ++i) store(*result, i, load(tensor, i));
  return result;
}

inline void check_split(const mica_tensor& tensor, size_t count) {
  require(!tensor.shape.empty(), "cannot split a scalar");
  require(count >= 1 && count <= MICA_MAX_PIECES, "bad number of pieces");
}

inline TensorPtr make_piece(const mica_tensor& tensor, size_t index, size_t count) {
  const size_t rows = tensor.shape[0];
  const size_t begin = rows * index / count;
  std::vector<int64_t> shape = tensor.shape;
  shape[0] = (rows * (index + 1) / count) - begin;
  TensorPtr piece = make_header(tensor.dtype, shape.data(), shape.size());
  const size_t row_bytes = rows == 0 ? 0 : byte_size(tensor) / rows;
  piece->data = std::shared_ptr<std::byte[]>(tensor.data, tensor.data.get() + (begin * row_bytes));
  return piece;
}

inline std::string summary(const mica_tensor& tensor) {
  static constexpr const char* kDtypeNames[] = {"u8", "i32", "f32", "f64"};
  std::string text = tensor.name;
  if (!text.empty()) text += ' ';
  text += kDtypeNames[tensor.dtype];
  text += '[';
  for (size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    if (axis > 0) text += ',';
    text += std::to_string(tensor.shape[axis]);
  }
  text += ']';
  return text;
}

}  // namespace mica
