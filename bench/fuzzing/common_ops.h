// Fifteen common tensor operations of TorchSharp's native layer, with what a host needs around
// them. They are declared as a host would, so nothing here needs TorchSharp's sources.
#pragma once

#include <cstdint>

extern "C" {

using Tensor = struct OpaqueTensor*;
using Scalar = struct OpaqueScalar*;

char* THSTorch_get_and_reset_last_err();
Scalar THSTorch_float64_to_scalar(double value);
void THSTorch_dispose_scalar(Scalar scalar);
void THSTensor_dispose(Tensor tensor);

Tensor THSTensor_ones(const int64_t* sizes, int32_t length, int8_t scalar_type, int32_t device_type,
                      int32_t device_index, bool requires_grad);
Tensor THSTensor_add(Tensor left, Tensor right, Scalar alpha);
Tensor THSTensor_mul(Tensor left, Tensor right);
Tensor THSTensor_mm(Tensor left, Tensor right);
Tensor THSTensor_relu(Tensor tensor);
Tensor THSTensor_sigmoid(Tensor tensor);
Tensor THSTensor_exp(Tensor tensor);
Tensor THSTensor_sum(Tensor tensor, bool has_type, int8_t dtype);
Tensor THSTensor_reshape(Tensor tensor, const int64_t* shape, int32_t length);
Tensor THSTensor_transpose(Tensor tensor, int64_t dim1, int64_t dim2);
Tensor THSTensor_cat(const Tensor* tensors, int32_t length, int64_t dim);
Tensor THSTensor_clone(Tensor tensor);
Tensor THSTensor_contiguous(Tensor tensor);
Tensor THSTensor_unsqueeze(Tensor tensor, int64_t dim);
Tensor THSTensor_narrow(Tensor tensor, int64_t dim, int64_t start, int64_t length);

}  // extern "C"
