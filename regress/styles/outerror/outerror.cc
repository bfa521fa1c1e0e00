#include "regress/styles/outerror/outerror.h"

#include <algorithm>
#include <cstdlib>

#include "regress/styles/outerror/internal.h"

using namespace keel;

const char* KeelGetVersion(void) { return "1.2.0"; }

KeelErrorCode KeelErrorGetCode(KeelErrorRef error) { return error->code; }

const char* KeelErrorGetMessage(KeelErrorRef error) { return error->message; }

void KeelErrorRelease(KeelErrorRef error) {
  if (error != &out_of_memory) delete error;
}

KeelArrayRef KeelArrayCreate(KeelType type, int num_dims, const int64_t* dims,
                             KeelErrorRef* error) {
  return attempt(error, [&] { return new KeelArray(zeros(type, num_dims, dims)); });
}

KeelArrayRef KeelArrayCreateWithValues(const double* values, size_t count, KeelErrorRef* error) {
  return attempt(error, [&] { return new KeelArray(vector_of(values, count)); });
}

KeelArrayRef KeelArrayCreateWithBytesNoCopy(KeelType type, int num_dims, const int64_t* dims,
                                            void* bytes, size_t length, KeelDeallocator deallocator,
                                            void* info, KeelErrorRef* error) {
  return attempt(error, [&] {
    // First, so that every failure gives the bytes back, this constructor's own included.
    std::shared_ptr<std::byte[]> storage(static_cast<std::byte*>(bytes), [=](std::byte* lent) {
      if (deallocator) deallocator(info, lent);
    });
    KeelArray array = layout(type, num_dims, dims);
    check(length >= bytes_of(array), "There are too few bytes.");
    array.storage = std::move(storage);
    return new KeelArray(std::move(array));
  });
}

KeelArrayRef KeelArrayCreateTransposed(KeelArrayRef array, KeelErrorRef* error) {
  return attempt(error, [&] {
    auto* view = new KeelArray(*array);
    std::reverse(view->dims.begin(), view->dims.begin() + view->rank);
    std::reverse(view->strides.begin(), view->strides.begin() + view->rank);
    return view;
  });
}

KeelArrayRef KeelArrayCreateSlice(KeelArrayRef array, int axis, int64_t start, int64_t stop,
                                  KeelErrorRef* error) {
  return attempt(error, [&] { return new KeelArray(slice(*array, axis, start, stop)); });
}

KeelArrayRef KeelArrayCreateReshaped(KeelArrayRef array, int num_dims, const int64_t* dims,
                                     KeelErrorRef* error) {
  return attempt(error, [&] {
    check_rank(num_dims);
    std::vector<int64_t> wanted(dims, dims + num_dims);
    if (auto open = std::ranges::find(wanted, -1); open != wanted.end()) {
      *open = 1;
      const size_t known = count_of(layout(array->type, num_dims, wanted.data()));
      check(known > 0, "A dimension cannot be worked out beside an empty one.");
      *open = count_of(*array) / known;
    }
    return new KeelArray(repack(*array, num_dims, wanted.data()));
  });
}

KeelArrayRef KeelArrayCreateJoined(size_t num_arrays, const KeelArrayRef* arrays,
                                   KeelErrorRef* error) {
  return attempt(error, [&] { return new KeelArray(flatten(num_arrays, arrays)); });
}

void KeelArrayRelease(KeelArrayRef array) { delete array; }

KeelType KeelArrayGetType(KeelArrayRef array) { return array->type; }

size_t KeelArrayGetCount(KeelArrayRef array) { return count_of(*array); }

int KeelArrayGetDims(KeelArrayRef array, int64_t* dims, int max_dims) {
  std::copy_n(array->dims.begin(), std::clamp(max_dims, 0, array->rank), dims);
  return array->rank;
}

bool KeelArrayGetValues(KeelArrayRef array, double* values, size_t capacity, KeelErrorRef* error) {
  return attempt(error, [&] {
    const size_t count = count_of(*array);
    check(capacity >= count, "The buffer is too small.");
    for (size_t i = 0; i < count; ++i) values[i] = value_at(*array, i);
    return true;
  });
}

char* KeelArrayCopyDescription(KeelArrayRef array, KeelErrorRef* error) {
  return attempt(error, [&] {
    static constexpr const char* kTypeNames[] = {"Float32", "Float64", "Int16", "Int64"};
    std::string text = kTypeNames[array->type - KeelTypeFloat32];
    for (int axis = 0; axis < array->rank; ++axis) {
      text += axis == 0 ? " " : " x ";
      text += std::to_string(array->dims[axis]);
    }
    auto* copy = static_cast<char*>(std::malloc(text.size() + 1));
    if (!copy) throw std::bad_alloc();
    return std::strcpy(copy, text.c_str());
  });
}

KeelModelRef KeelModelCreate(const char* name, KeelErrorRef* error) {
  return attempt(error, [&] {
    auto model = std::make_unique<KeelModel>();
    model->name = model->intern(name);
    return model.release();
  });
}

void KeelModelRelease(KeelModelRef model) { delete model; }

const char* KeelModelGetName(KeelModelRef model) { return model->name; }

bool KeelModelAddLayer(KeelModelRef model, const char* name, KeelArrayRef weights,
                       KeelArrayRef bias, KeelErrorRef* error) {
  return attempt(error, [&] {
    check_layer(*weights, bias);
    KeelModel::Layer layer{model->intern(name), std::make_unique<KeelArray>(*weights)};
    if (bias) layer.bias = *bias;
    model->layers.push_back(std::move(layer));
    return true;
  });
}

size_t KeelModelGetLayerCount(KeelModelRef model) { return model->layers.size(); }

const char* KeelModelGetLayerName(KeelModelRef model, size_t index, KeelErrorRef* error) {
  return attempt(error, [&] { return layer_at(*model, index).name; });
}

KeelArrayRef KeelModelCopyWeights(KeelModelRef model, size_t index, KeelErrorRef* error) {
  return attempt(error, [&] { return new KeelArray(*layer_at(*model, index).weights); });
}

KeelArrayRef KeelModelRun(KeelModelRef model, KeelArrayRef input, KeelErrorRef* error) {
  return attempt(error, [&] {
    KeelArray current = flatten(1, &input);
    for (const auto& layer : model->layers) current = forward(layer, current);
    return new KeelArray(std::move(current));
  });
}
