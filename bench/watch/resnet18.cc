#include "bench/watch/resnet18.h"

#include <torch/csrc/inductor/aoti_torch/generated/c_shim_cpu.h>

#include <array>
#include <stdexcept>

namespace bindsan::bench {
namespace {

using Pair = std::array<int64_t, 2>;

template <typename Function, typename... Arguments>
Tensor call(Function function, Arguments... arguments) {
  AtenTensorHandle result = nullptr;
  if (function(arguments..., &result) != AOTI_TORCH_SUCCESS)
    throw std::runtime_error("a call of libtorch failed");
  return Tensor(result);
}

Tensor add(const Tensor& left, const Tensor& right) {
  return call(aoti_torch_cpu_add_Tensor, left.get(), right.get(), 1.0);
}

Tensor relu(const Tensor& input) { return add(input, call(aoti_torch_cpu_abs, input.get())); }

Tensor max_pool(const Tensor& input) {
  constexpr Pair kKernel = {3, 3};
  constexpr Pair kStride = {2, 2};
  constexpr Pair kOne = {1, 1};
  AtenTensorHandle values = nullptr;
  const Tensor indices = call(aoti_torch_cpu_max_pool2d_with_indices, input.get(), kKernel.data(),
                              2, kStride.data(), 2, kOne.data(), 2, kOne.data(), 2, 0, &values);
  return Tensor(values);
}

}  // namespace

Tensor random_tensor(const std::vector<int64_t>& sizes) {
  return call(aoti_torch_cpu_rand, sizes.data(), std::ssize(sizes), nullptr, nullptr, nullptr, 0,
              nullptr);
}

ResNet18::Convolution::Convolution(int64_t inputs, int64_t outputs, int64_t kernel, int64_t step)
    : bias(random_tensor({outputs})), stride(step), padding(kernel / 2) {
  // Scaled so that the activations stay finite.
  weight = call(aoti_torch_cpu_mul_Scalar, random_tensor({outputs, inputs, kernel, kernel}).get(),
                1.0 / static_cast<double>(inputs * kernel * kernel));
}

Tensor ResNet18::Convolution::operator()(const Tensor& input) const {
  AtenTensorHandle optional_bias = bias.get();
  return call(aoti_torch_cpu_convolution, input.get(), weight.get(), &optional_bias,
              Pair{stride, stride}.data(), 2, Pair{padding, padding}.data(), 2, Pair{1, 1}.data(),
              2, 0, Pair{0, 0}.data(), 2, 1);
}

ResNet18::ResNet18() {
  int64_t inputs = 64;
  for (const int64_t outputs : {64, 64, 128, 128, 256, 256, 512, 512}) {
    const bool shrinks = inputs != outputs;
    blocks_.push_back(
        {.first = {inputs, outputs, 3, shrinks ? 2 : 1},
         .second = {outputs, outputs, 3, 1},
         .shortcut = shrinks ? std::make_unique<Convolution>(inputs, outputs, 1, 2) : nullptr});
    inputs = outputs;
  }
}

Tensor ResNet18::forward(const Tensor& images) const {
  Tensor x = max_pool(relu(stem_(images)));
  for (const Block& block : blocks_) {
    const Tensor residual = block.second(relu(block.first(x)));
    if (block.shortcut) x = (*block.shortcut)(x);
    x = relu(add(residual, x));
  }
  return classifier_(call(aoti_torch_cpu__adaptive_avg_pool2d, x.get(), Pair{1, 1}.data(), 2));
}

}  // namespace bindsan::bench
