// Faulty replacements for Keel's exports. The linker puts one of them in place of the original.
#include <algorithm>

#include "regress/styles/outerror/internal.h"

using namespace keel;

extern "C" {

// Stores the caller's name pointer instead of interning it.
bool keeps_name_in_KeelModelAddLayer(KeelModelRef model, const char* name, KeelArrayRef weights,
                                     KeelArrayRef bias, KeelErrorRef* error) {
  return attempt(error, [&] {
    check_layer(*weights, bias);
    KeelModel::Layer layer{name, std::make_unique<KeelArray>(*weights)};
    if (bias) layer.bias = *bias;
    model->layers.push_back(std::move(layer));
    return true;
  });
}

// Copies the bias without asking whether there is one.
bool assumes_bias_in_KeelModelAddLayer(KeelModelRef model, const char* name, KeelArrayRef weights,
                                       KeelArrayRef bias, KeelErrorRef* error) {
  return attempt(error, [&] {
    KeelModel::Layer layer{model->intern(name), std::make_unique<KeelArray>(*weights), *bias};
    check_layer(*layer.weights, &*layer.bias);
    model->layers.push_back(std::move(layer));
    return true;
  });
}

// Releases its hold on each layer's input where it meant to reset it.
KeelArrayRef drops_activations_in_KeelModelRun(KeelModelRef model, KeelArrayRef input,
                                               KeelErrorRef* error) {
  return attempt(error, [&] {
    auto current = std::make_unique<KeelArray>(flatten(1, &input));
    for (const auto& layer : model->layers) {
      auto next = std::make_unique<KeelArray>(forward(layer, *current));
      current.release();  // NOLINT(bugprone-unused-return-value): the fault.
      current = std::move(next);
    }
    return current.release();
  });
}

// Packs a strided array into a local that is gone before the elements are read.
bool dead_packed_copy_in_KeelArrayGetValues(KeelArrayRef array, double* values, size_t capacity,
                                            KeelErrorRef* error) {
  return attempt(error, [&] {
    const size_t count = count_of(*array);
    check(capacity >= count, "The buffer is too small.");
    const KeelArray* source = array;
    if (array->rank > 0 && array->strides[array->rank - 1] != 1) {
      const KeelArray packed = repack(*array, array->rank, array->dims.data());
      source = &packed;
    }
    for (size_t i = 0; i < count; ++i) values[i] = value_at(*source, i);
    return true;
  });
}

// Takes any room at all to be room for every dimension.
int ignores_capacity_in_KeelArrayGetDims(KeelArrayRef array, int64_t* dims, int max_dims) {
  if (max_dims > 0) std::copy_n(array->dims.begin(), array->rank, dims);
  return array->rank;
}

// The view points at the elements without sharing them, so they die with the parent.
KeelArrayRef unowned_view_in_KeelArrayCreateSlice(KeelArrayRef array, int axis, int64_t start,
                                                  int64_t stop, KeelErrorRef* error) {
  return attempt(error, [&] {
    KeelArray view = slice(*array, axis, start, stop);
    view.storage.reset(array->storage.get(), [](std::byte*) {});
    return new KeelArray(std::move(view));
  });
}

// Hands out the model's own array, which the caller is told to release.
KeelArrayRef lends_weights_in_KeelModelCopyWeights(KeelModelRef model, size_t index,
                                                   KeelErrorRef* error) {
  return attempt(error, [&] { return layer_at(*model, index).weights.get(); });
}

// Catches the library's own errors but not std::bad_alloc.
KeelArrayRef narrow_catch_in_KeelArrayCreateJoined(size_t num_arrays, const KeelArrayRef* arrays,
                                                   KeelErrorRef* error) {
  try {
    return new KeelArray(flatten(num_arrays, arrays));
  } catch (const KeelError& cause) {
    report(error, cause);
    return nullptr;
  }
}

// Checks the arguments before taking the bytes, so a refusal never gives them back.
KeelArrayRef checks_first_in_KeelArrayCreateWithBytesNoCopy(KeelType type, int num_dims,
                                                            const int64_t* dims, void* bytes,
                                                            size_t length,
                                                            KeelDeallocator deallocator, void* info,
                                                            KeelErrorRef* error) {
  return attempt(error, [&] {
    KeelArray array = layout(type, num_dims, dims);
    check(length >= bytes_of(array), "There are too few bytes.");
    array.storage.reset(static_cast<std::byte*>(bytes), [=](std::byte* lent) {
      if (deallocator) deallocator(info, lent);
    });
    return new KeelArray(std::move(array));
  });
}

// Works out the open dimension by dividing by the others, which may be empty.
KeelArrayRef divides_by_empty_in_KeelArrayCreateReshaped(KeelArrayRef array, int num_dims,
                                                         const int64_t* dims, KeelErrorRef* error) {
  return attempt(error, [&] {
    check_rank(num_dims);
    std::vector<int64_t> wanted(dims, dims + num_dims);
    if (auto open = std::ranges::find(wanted, -1); open != wanted.end()) {
      *open = 1;
      *open = count_of(*array) / count_of(layout(array->type, num_dims, wanted.data()));
    }
    return new KeelArray(repack(*array, num_dims, wanted.data()));
  });
}

}  // extern "C"
