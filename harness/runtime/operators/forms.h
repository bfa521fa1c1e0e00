// The dtypes and forms of the tensors that programs make. Each form has the Python that does the
// same, so that a finding's program makes the very tensor that was tested.
#pragma once

#include <ATen/EmptyTensor.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/_nested_tensor_from_tensor_list.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/quantize_per_channel.h>
#include <ATen/ops/quantize_per_tensor.h>
#include <ATen/ops/stack.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "harness/runtime/operators_plugin.h"

namespace bindsan::operators {

using at::Tensor;
using Key = c10::DispatchKey;

struct NamedDtype {
  const char* name;
  at::ScalarType type;
  const char* cues;
  bool can_be_made = true;  // Otherwise it is only an argument.
};

constexpr auto kDtypes = std::to_array<NamedDtype>({
    {"float32", at::kFloat, "float,float32,fp32,floating,kfloat"},
    {"float64", at::kDouble, "double,float64,kdouble"},
    {"int64", at::kLong, "long,int64,integral,integer,klong"},
    {"int32", at::kInt, "int,int32,kint"},
    {"bool", at::kBool, "bool,boolean"},
    {"uint8", at::kByte, "byte,uint8,unsigned,kbyte"},
    {"int8", at::kChar, "char,int8,kchar"},
    {"int16", at::kShort, "short,int16"},
    {"float16", at::kHalf, "half,float16,fp16"},
    {"bfloat16", at::kBFloat16, "bfloat16,bf16"},
    {"complex64", at::kComplexFloat, "complex,complexfloat"},
    {"complex128", at::kComplexDouble, "complexdouble"},
    {"quint8", at::kQUInt8, "quint8,quantized", false},
    {"qint8", at::kQInt8, "qint8", false},
    {"qint32", at::kQInt32, "qint32", false},
});

struct Form {
  const char* name;
  Key kernel;  // On the CPU.
  const char* cues;
  const char* python;
  Tensor (*make)(const Tensor& t);
};

// The gaps of a view hold 7, which a kernel that ignores strides then reads.
constexpr auto kForms = std::to_array<Form>({
    {"contiguous", Key::CPU, "contiguous,dense,strided", "", [](const Tensor& t) { return t; }},
    {"transposed", Key::CPU, "", "t.transpose(0, -1).contiguous().transpose(0, -1)",
     [](const Tensor& t) { return t.transpose(0, -1).contiguous().transpose(0, -1); }},
    {"gapped", Key::CPU, "", "torch.stack([t, t.new_full(t.shape, 7)], -1)[..., 0]",
     [](const Tensor& t) { return at::stack({t, t.new_full(t.sizes(), 7)}, -1).select(-1, 0); }},
    {"expanded", Key::CPU, "", "t[:1].clone().expand(t.shape)",
     [](const Tensor& t) { return t.slice(0, 0, 1).clone().expand(t.sizes()); }},
    {"offset", Key::CPU, "", "torch.cat([t.new_full([1], 7), t.flatten()])[1:].view(t.shape)",
     [](const Tensor& t) {
       return at::cat({t.new_full({1}, 7), t.flatten()}).slice(0, 1).view(t.sizes());
     }},
    {"channels_last", Key::CPU, "", "t.movedim(1, -1).contiguous().movedim(-1, 1)",
     [](const Tensor& t) { return t.movedim(1, -1).contiguous().movedim(-1, 1); }},
    {"sparse_coo", Key::SparseCPU, "sparse,coo,is_sparse", "t.to_sparse()",
     [](const Tensor& t) { return t.to_sparse(); }},
    {"sparse_csr", Key::SparseCsrCPU, "csr,sparsecsr,compressed,row", "t.to_sparse_csr()",
     [](const Tensor& t) { return t.to_sparse_csr(); }},
    {"sparse_csc", Key::SparseCsrCPU, "csc,sparsecsc,column", "t.to_sparse_csc()",
     [](const Tensor& t) { return t.to_sparse_csc(); }},
    {"sparse_bsr", Key::SparseCsrCPU, "bsr,sparsebsr", "t.to_sparse_bsr([1, 1])",
     [](const Tensor& t) { return t.to_sparse_bsr({1, 1}); }},
    {"mkldnn", Key::MkldnnCPU, "mkldnn,is_mkldnn,onednn", "t.to_mkldnn()",
     [](const Tensor& t) { return t.to_mkldnn(); }},
    {"nested", Key::NestedTensorCPU, "nested,nestedtensor,is_nested",
     "torch._nested_tensor_from_tensor_list(t.unbind())",
     [](const Tensor& t) { return at::_nested_tensor_from_tensor_list(t.unbind()); }},
    {"quint8", Key::QuantizedCPU, "quantized,quint8,qtensor,is_quantized",
     "torch.quantize_per_tensor(t.float(), 0.25, 0, torch.quint8)",
     [](const Tensor& t) {
       return at::quantize_per_tensor(t.to(at::kFloat), 0.25, 0, at::kQUInt8);
     }},
    {"qint8", Key::QuantizedCPU, "qint8",
     "torch.quantize_per_tensor(t.float(), 0.25, 0, torch.qint8)",
     [](const Tensor& t) {
       return at::quantize_per_tensor(t.to(at::kFloat), 0.25, 0, at::kQInt8);
     }},
    {"qint8_per_channel", Key::QuantizedCPU, "kperchannelaffine,perchannelaffine",
     "torch.quantize_per_channel(t.float(), t.new_ones(len(t), dtype=torch.double), "
     "t.new_zeros(len(t), dtype=torch.long), 0, torch.qint8)",
     [](const Tensor& t) {
       return at::quantize_per_channel(t.to(at::kFloat), t.new_ones({t.size(0)}, at::kDouble),
                                       t.new_zeros({t.size(0)}, at::kLong), 0, at::kQInt8);
     }},
    {"float8", Key::Undefined, "float8,fp8,float8_e4m3fn", "t.to(torch.float8_e4m3fn)",
     [](const Tensor& t) { return t.to(at::kFloat8_e4m3fn); }},
});

inline Tensor new_tensor(const BindsanTensor& wanted) {
  Tensor tensor =
      at::detail::empty_cpu({wanted.shape, wanted.rank}, static_cast<at::ScalarType>(wanted.dtype));
  auto* const data = static_cast<std::byte*>(tensor.mutable_data_ptr());
  for (size_t at = 0, size = tensor.nbytes(); at < size; at += wanted.bytes)
    std::memcpy(data + at, wanted.elements, std::min(wanted.bytes, size - at));
  if (const auto device = static_cast<c10::DeviceType>(wanted.device); device != c10::kCPU)
    tensor = tensor.to(device);
  tensor = kForms.at(wanted.form).make(tensor);
  if (wanted.requires_gradient) tensor.requires_grad_(true);
  return tensor;
}

}  // namespace bindsan::operators
