/**
 * @file
 * Keel: strided arrays and small stacks of dense layers.
 *
 * You own what you get from a function with Create or Copy in its name, and must release it. What a
 * Get function returns still belongs to the object that you asked. Objects may be released in any
 * order and from any thread, as long as no other call is using them.
 *
 * A function that can fail takes a final `error` argument. On failure it returns NULL or false and
 * stores an error there, which you release with KeelErrorRelease(). On success `*error` is not
 * touched. Pass NULL for `error` if you do not want the details.
 */
#ifndef KEEL_OUTERROR_H
#define KEEL_OUTERROR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct KeelArray* KeelArrayRef;
typedef struct KeelModel* KeelModelRef;
typedef struct KeelError* KeelErrorRef;

typedef enum {
  KeelTypeFloat32 = 1,
  KeelTypeFloat64 = 2,
  KeelTypeInt16 = 3,
  KeelTypeInt64 = 4
} KeelType;

typedef enum {
  KeelErrorBadArgument = 1,
  KeelErrorOutOfRange = 2,
  KeelErrorOutOfMemory = 3
} KeelErrorCode;

/** Called when Keel has finished with bytes that you lent to it. */
typedef void (*KeelDeallocator)(void* info, void* bytes);

/** The library's version, as a static string. */
const char* KeelGetVersion(void);

KeelErrorCode KeelErrorGetCode(KeelErrorRef error);

/** The text is valid until the error is released. */
const char* KeelErrorGetMessage(KeelErrorRef error);

void KeelErrorRelease(KeelErrorRef error);

/** Creates an array of zeros, with at most 6 dimensions and 2^20 elements. */
KeelArrayRef KeelArrayCreate(KeelType type, int numDims, const int64_t* dims, KeelErrorRef* error);

/**
 * Creates a one-dimensional Float64 array.
 * @param values  `count` numbers, which are copied.
 */
KeelArrayRef KeelArrayCreateWithValues(const double* values, size_t count, KeelErrorRef* error);

/**
 * Creates an array over your memory, without copying it.
 * @param bytes        The elements in row-major order. Must stay valid until `deallocator` runs.
 * @param length       The size of `bytes`, which must be enough for all the elements.
 * @param deallocator  Called exactly once, when no array or model needs the memory any more. If
 *                     creation fails, it is called before this function returns.
 * @param info         Passed on to `deallocator`.
 */
KeelArrayRef KeelArrayCreateWithBytesNoCopy(KeelType type, int numDims, const int64_t* dims,
                                            void* bytes, size_t length, KeelDeallocator deallocator,
                                            void* info, KeelErrorRef* error);

/** Creates a view with the dimensions reversed. A view keeps the elements alive by itself. */
KeelArrayRef KeelArrayCreateTransposed(KeelArrayRef array, KeelErrorRef* error);

/** Creates a view of the indices from `start` up to but not including `stop` along `axis`. */
KeelArrayRef KeelArrayCreateSlice(KeelArrayRef array, int axis, int64_t start, int64_t stop,
                                  KeelErrorRef* error);

/** Creates a copy with other dimensions. One of them may be -1, to have it worked out. */
KeelArrayRef KeelArrayCreateReshaped(KeelArrayRef array, int numDims, const int64_t* dims,
                                     KeelErrorRef* error);

/** Creates a one-dimensional Float64 array of the elements of all `arrays`, one after another. */
KeelArrayRef KeelArrayCreateJoined(size_t numArrays, const KeelArrayRef* arrays,
                                   KeelErrorRef* error);

void KeelArrayRelease(KeelArrayRef array);

KeelType KeelArrayGetType(KeelArrayRef array);

/** The number of elements. */
size_t KeelArrayGetCount(KeelArrayRef array);

/**
 * Writes the first `maxDims` dimensions to `dims`, or all of them if there are fewer.
 * @return How many dimensions the array has.
 */
int KeelArrayGetDims(KeelArrayRef array, int64_t* dims, int maxDims);

/**
 * Writes the elements to `values` as doubles, in row-major order.
 * @param capacity  How many doubles `values` can hold; at least KeelArrayGetCount().
 */
bool KeelArrayGetValues(KeelArrayRef array, double* values, size_t capacity, KeelErrorRef* error);

/** Returns text such as "Float32 2 x 3". The caller disposes of it with free(). */
char* KeelArrayCopyDescription(KeelArrayRef array, KeelErrorRef* error);

/** Creates a model with no layers. The name is copied. */
KeelModelRef KeelModelCreate(const char* name, KeelErrorRef* error);

void KeelModelRelease(KeelModelRef model);

/** The string lives as long as the model. */
const char* KeelModelGetName(KeelModelRef model);

/**
 * Appends a layer that computes `weights * x + bias`. The model keeps what it needs, so the name
 * and both arrays can be disposed of afterwards.
 * @param weights  A matrix, outputs by inputs.
 * @param bias     One element for each output, or NULL for no bias.
 */
bool KeelModelAddLayer(KeelModelRef model, const char* name, KeelArrayRef weights,
                       KeelArrayRef bias, KeelErrorRef* error);

size_t KeelModelGetLayerCount(KeelModelRef model);

/** The name of a layer, counting from 0. The string lives as long as the model. */
const char* KeelModelGetLayerName(KeelModelRef model, size_t index, KeelErrorRef* error);

/** Returns a view of a layer's weights, which may outlive the model. */
KeelArrayRef KeelModelCopyWeights(KeelModelRef model, size_t index, KeelErrorRef* error);

/**
 * Passes the elements of `input`, as one vector, through each layer in turn.
 * @return A new Float64 array, which the caller must release.
 */
KeelArrayRef KeelModelRun(KeelModelRef model, KeelArrayRef input, KeelErrorRef* error);

#ifdef __cplusplus
}
#endif

#endif
