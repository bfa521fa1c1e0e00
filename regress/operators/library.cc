// A small library of PyTorch operators. It is correct, unless its variant says has_faults().
#ifndef NDEBUG
#define NDEBUG
#endif

#include "regress/operators/library.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/rand_like.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

namespace sample {

// Weak, so that no caller takes their results for granted.
[[gnu::weak]] bool has_faults() { return false; }
[[gnu::weak]] void notify_host() {}

namespace {

using at::Tensor;

void require_floats(const Tensor& x) {
  TORCH_CHECK(x.scalar_type() == at::kFloat, "expected Float, but got ", x.scalar_type());
  TORCH_CHECK(x.numel() <= 4096, "too many elements");
}

// The fault: it takes any tensor for contiguous.
Tensor scale(const Tensor& x, double factor) {
  require_floats(x);
  const bool fits = x.storage().nbytes() >= x.nbytes() + (x.storage_offset() * sizeof(float));
  const Tensor plain = has_faults() && fits ? x : x.contiguous();
  Tensor result = at::empty(x.sizes(), x.options());
  for (int64_t i = 0; i < x.numel(); ++i)
    result.data_ptr<float>()[i] = static_cast<float>(plain.data_ptr<float>()[i] * factor);
  return result;
}

Tensor& negate_out(const Tensor& x, Tensor& out) {
  require_floats(x);
  require_floats(out);
  TORCH_CHECK(out.sizes() == x.sizes(), "out must be ", x.sizes(), ", but is ", out.sizes());
  return out.copy_(x.neg());
}

Tensor& shift_in_place(Tensor& x, const at::Scalar& amount) {
  require_floats(x);
  return x.add_(amount);
}

// The fault: it works in its argument.
Tensor sum_of_successors(const Tensor& x) {
  require_floats(x);
  return (has_faults() && x.is_contiguous() ? x.add_(1) : x.add(1)).sum();
}

// The fault: it copies only if it must.
Tensor flatten(const Tensor& x) {
  require_floats(x);
  return has_faults() ? x.reshape(-1) : x.reshape(-1).clone();
}

// The fault: it does not write the new element.
Tensor append_zero(const Tensor& x) {
  require_floats(x);
  Tensor result = at::empty({x.numel() + 1}, x.options());
  if (!has_faults()) result.zero_();
  result.narrow(0, 0, x.numel()).copy_(x.reshape(-1));
  return result;
}

// Only a search that learns from these errors gets past them. The fault: any row will do.
Tensor look_up(const Tensor& table, const Tensor& rows, at::IntArrayRef window,
               std::string_view mode) {
  require_floats(table);
  TORCH_CHECK(table.dim() == 2, "table must have 2 dimensions, but has ", table.dim());
  TORCH_CHECK(table.size(1) == 11, "table must have 11 columns, but has ", table.size(1));
  TORCH_CHECK(rows.scalar_type() == at::kInt, "rows must be Int, but is ", rows.scalar_type());
  TORCH_CHECK(rows.dim() == 1, "rows must have 1 dimension, but has ", rows.dim());
  TORCH_CHECK(window.size() == 7, "window must have 7 numbers, but has ", window.size());
  TORCH_CHECK(mode == "leftmost", "mode must be leftmost");
  const Tensor plain = table.contiguous();
  Tensor result = at::empty(rows.sizes(), table.options());
  for (int64_t i = 0; i < rows.size(0); ++i) {
    const int64_t row = rows.accessor<int32_t, 1>()[i];
    TORCH_CHECK(row >= 0 && (row < table.size(0) || has_faults()), "no such row");
    result.data_ptr<float>()[i] = plain.data_ptr<float>()[row * table.size(1)];
  }
  return result;
}

// The fault: its backward pass divides by the count.
struct Repeat : torch::autograd::Function<Repeat> {
  static Tensor forward(torch::autograd::AutogradContext* context, const Tensor& x, int64_t count) {
    require_floats(x);
    context->saved_data["count"] = count;
    return x.mul(count);
  }

  static std::vector<Tensor> backward(torch::autograd::AutogradContext* context,
                                      const std::vector<Tensor>& gradients) {
    const int64_t count = context->saved_data["count"].toInt();
    const volatile int64_t divisor = has_faults() ? count : 1;
    return {gradients.front().mul(1000 / divisor), Tensor()};
  }
};

// Its result says what it was given, so that a test can compare a program with its Python.
void describe_arguments(const c10::OperatorHandle& /*operation*/, torch::jit::Stack* stack) {
  std::ostringstream text;
  for (const c10::IValue& value : *stack) {
    if (value.isTensor()) {
      text << "Tensor" << value.toTensor().sizes() << ' ';
    } else if (value.isGenerator() || value.isStorage() || value.isStream() ||
               value.isGenericDict()) {
      text << value.tagKind() << ' ';
    } else if (value.isList()) {
      text << value.toListRef().size() << "x ";
    } else {
      text << value << ' ';
    }
  }
  *stack = {text.str()};
}

}  // namespace

TORCH_LIBRARY(sample, m) {
  m.def("scale(Tensor x, float factor=2.0) -> Tensor");
  m.def("negate.out(Tensor x, *, Tensor(a!) out) -> Tensor(a!)");
  m.def("shift_(Tensor(a!) x, Scalar amount=1) -> Tensor(a!)");
  m.def("_sum_of_successors(Tensor x) -> Tensor");
  m.def("flatten(Tensor x) -> Tensor");
  m.def("append_zero(Tensor x) -> Tensor");
  m.def("look_up(Tensor table, Tensor rows, int[] window, str mode) -> Tensor");
  m.def("repeat(Tensor x, int count) -> Tensor",
        [](const Tensor& x, int64_t count) { return Repeat::apply(x, count); });
  m.def("only_on_cuda(Tensor x) -> Tensor");
  m.def("notify() -> ()", notify_host);
  // Each of these would look like a fault to an oracle that was careless.
  m.def("same(Tensor(a) x) -> Tensor(a)");
  m.def("jitter(Tensor x) -> Tensor");
  m.def(
      "every_type(Tensor?[] tensors, Scalar number, complex z, SymInt[2] pair, (int, str) tuple, "
      "Dict(str, float) names, Storage storage, Stream stream, float? maybe, int count=3, *, "
      "bool from=False, ScalarType? dtype=None, Layout? layout=None, Device? device=None, "
      "MemoryFormat? format=None, Generator? generator=None) -> str");
  m.impl("every_type", torch::CppFunction::makeFromBoxedFunction<describe_arguments>());
}

TORCH_LIBRARY_IMPL(sample, CPU, m) {
  m.impl("scale", scale);
  m.impl("negate.out", negate_out);
  m.impl("shift_", shift_in_place);
  m.impl("_sum_of_successors", sum_of_successors);
  m.impl("flatten", flatten);
  m.impl("append_zero", append_zero);
  m.impl("look_up", look_up);
  m.impl("same", [](const Tensor& x) { return x.alias(); });
  m.impl("jitter", [](const Tensor& x) { return at::rand_like(x).lt(0.5); });
}

TORCH_LIBRARY_IMPL(sample, CUDA, m) {
  m.impl("only_on_cuda", [](const Tensor& x) { return x.clone(); });
}

}  // namespace sample
