// The objects behind Keel's references, and the helpers that its exports share.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <memory>
#include <new>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "regress/styles/outerror/outerror.h"

namespace keel {

inline constexpr int kMaxDims = 6;
inline constexpr int64_t kMaxElements = int64_t{1} << 20;

using Extents = std::array<int64_t, kMaxDims>;

}  // namespace keel

struct KeelError {
  KeelErrorCode code;
  const char* message;  // A literal.
};

struct KeelArray {
  KeelType type;
  int rank;
  keel::Extents dims;
  keel::Extents strides;  // In elements, like the offset.
  int64_t offset;
  std::shared_ptr<std::byte[]> storage;
};

struct KeelModel {
  struct Layer {
    const char* name;
    std::unique_ptr<KeelArray> weights;
    std::optional<KeelArray> bias;
  };

  // Callers hold on to names, so they live where adding a layer cannot move them.
  const char* intern(const char* text) { return names.emplace(text).first->c_str(); }

  std::set<std::string> names;
  const char* name = nullptr;
  std::vector<Layer> layers;
};

namespace keel {

// Stands in for an error that could not be allocated. Releasing it does nothing.
inline KeelError out_of_memory{KeelErrorOutOfMemory, "Out of memory."};

inline void check(bool ok, const char* message, KeelErrorCode code = KeelErrorBadArgument) {
  if (!ok) throw KeelError{code, message};
}

inline void report(KeelErrorRef* error, const KeelError& cause) {
  if (error == nullptr) return;
  try {
    *error = new KeelError(cause);
  } catch (const std::bad_alloc&) {
    *error = &out_of_memory;
  }
}

// Returns what body returns, or null or false after reporting why it failed.
template <typename Body>
auto attempt(KeelErrorRef* error, Body body) -> decltype(body()) {
  try {
    return body();
  } catch (const KeelError& cause) {
    report(error, cause);
  } catch (const std::bad_alloc&) {
    report(error, out_of_memory);
  }
  return {};
}

inline size_t size_of(KeelType type) {
  switch (type) {
    case KeelTypeInt16:
      return 2;
    case KeelTypeFloat32:
      return 4;
    case KeelTypeFloat64:
    case KeelTypeInt64:
      return 8;
  }
  throw KeelError{KeelErrorBadArgument, "Unknown element type."};
}

inline size_t count_of(const KeelArray& array) {
  size_t count = 1;
  for (int axis = 0; axis < array.rank; ++axis) count *= array.dims[axis];
  return count;
}

inline size_t bytes_of(const KeelArray& array) { return count_of(array) * size_of(array.type); }

inline void check_rank(int rank) {
  check(rank >= 0 && rank <= kMaxDims, "Unsupported number of dimensions.");
}

// A checked row-major array without storage.
inline KeelArray layout(KeelType type, int rank, const int64_t* dims) {
  size_of(type);
  check_rank(rank);
  KeelArray array{type, rank};
  int64_t stride = 1;
  for (int axis = rank - 1; axis >= 0; --axis) {
    check(dims[axis] >= 0, "A dimension is negative.");
    check(dims[axis] <= kMaxElements / stride, "The array is too large.", KeelErrorOutOfRange);
    array.dims[axis] = dims[axis];
    array.strides[axis] = stride;
    stride *= std::max<int64_t>(dims[axis], 1);
  }
  return array;
}

inline KeelArray zeros(KeelType type, int rank, const int64_t* dims) {
  KeelArray array = layout(type, rank, dims);
  array.storage = std::make_unique<std::byte[]>(bytes_of(array));
  return array;
}

inline KeelArray vector_of(const double* values, size_t count) {
  check(count <= size_t{kMaxElements}, "The array is too large.", KeelErrorOutOfRange);
  const int64_t length = count;
  KeelArray array = zeros(KeelTypeFloat64, 1, &length);
  if (count > 0) std::memcpy(array.storage.get(), values, bytes_of(array));
  return array;
}

// Where the element with this row-major index is.
inline const std::byte* address_of(const KeelArray& array, size_t index) {
  int64_t position = array.offset;
  for (int axis = array.rank - 1; axis >= 0; --axis) {
    position += index % array.dims[axis] * array.strides[axis];
    index /= array.dims[axis];
  }
  return array.storage.get() + (position * size_of(array.type));
}

// Lent memory need not be aligned.
template <typename T>
double read_as(const std::byte* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return static_cast<double>(value);
}

inline double value_at(const KeelArray& array, size_t index) {
  const std::byte* address = address_of(array, index);
  if (array.type == KeelTypeInt16) return read_as<int16_t>(address);
  if (array.type == KeelTypeInt64) return read_as<int64_t>(address);
  if (array.type == KeelTypeFloat32) return read_as<float>(address);
  return read_as<double>(address);
}

// A row-major copy of the elements under the given dimensions.
inline KeelArray repack(const KeelArray& array, int rank, const int64_t* dims) {
  KeelArray copy = zeros(array.type, rank, dims);
  const size_t count = count_of(array);
  const size_t size = size_of(array.type);
  check(count_of(copy) == count, "The number of elements differs.");
  for (size_t i = 0; i < count; ++i) {
    std::memcpy(copy.storage.get() + (i * size), address_of(array, i), size);
  }
  return copy;
}

inline KeelArray flatten(size_t num_arrays, const KeelArrayRef* arrays) {
  std::vector<double> values;
  for (size_t which = 0; which < num_arrays; ++which) {
    const size_t count = count_of(*arrays[which]);
    check(values.size() + count <= size_t{kMaxElements}, "The array is too large.",
          KeelErrorOutOfRange);
    for (size_t i = 0; i < count; ++i) values.push_back(value_at(*arrays[which], i));
  }
  return vector_of(values.data(), values.size());
}

inline KeelArray slice(KeelArray array, int axis, int64_t start, int64_t stop) {
  check(axis >= 0 && axis < array.rank, "No such axis.", KeelErrorOutOfRange);
  check(start >= 0 && start <= stop && stop <= array.dims[axis], "Bad range.", KeelErrorOutOfRange);
  array.offset += start * array.strides[axis];
  array.dims[axis] = stop - start;
  return array;
}

inline void check_layer(const KeelArray& weights, const KeelArray* bias) {
  check(weights.rank == 2, "The weights are not a matrix.");
  check((bias == nullptr) || count_of(*bias) == static_cast<size_t>(weights.dims[0]),
        "The bias does not match the weights.");
}

inline const KeelModel::Layer& layer_at(const KeelModel& model, size_t index) {
  check(index < model.layers.size(), "No such layer.", KeelErrorOutOfRange);
  return model.layers[index];
}

inline KeelArray forward(const KeelModel::Layer& layer, const KeelArray& input) {
  const size_t columns = layer.weights->dims[1];
  check(count_of(input) == columns, "The input does not match the weights.");
  std::vector<double> sums(layer.weights->dims[0]);
  for (size_t row = 0; row < sums.size(); ++row) {
    if (layer.bias) sums[row] = value_at(*layer.bias, row);
    for (size_t column = 0; column < columns; ++column) {
      sums[row] += value_at(*layer.weights, (row * columns) + column) * value_at(input, column);
    }
  }
  return vector_of(sums.data(), sums.size());
}

}  // namespace keel
