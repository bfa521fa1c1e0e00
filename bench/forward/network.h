// The image classifiers, with random weights. Their layers are those of torchvision's models.
#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

namespace bindsan::bench {

constexpr int64_t kImageSize = 224;
constexpr double kNormEpsilon = 1e-5;

struct BatchNorm {
  at::Tensor scale, shift, mean, variance;
};

// It is padded so that with a stride of one, the image keeps its size.
struct Convolution {
  at::Tensor weight;
  at::Tensor bias;  // Undefined if there is a norm.
  std::optional<BatchNorm> norm;
  int64_t stride = 1;

  int64_t padding() const { return weight.size(-1) / 2; }
};

// Its stride is two.
struct MaxPool {
  int64_t kernel = 2;
  int64_t padding = 0;
};

// Each convolution is followed by a ReLU. In a residual block, the input is added before the last.
struct Block {
  std::vector<Convolution> layers;
  bool is_residual = false;
  std::optional<Convolution> projection;  // Of the input, where its shape changes.
  std::optional<MaxPool> pool;
};

struct Linear {
  at::Tensor weight, bias;
};

struct Network {
  std::vector<Block> blocks;
  int64_t pooled_size = 1;  // Of the image that the head sees.
  std::vector<Linear> head;

  // A copy in which `change` has been applied to each tensor.
  Network with(const std::function<at::Tensor(const at::Tensor&)>& change) const;
  // The same function, with no batch norms.
  Network folded() const;
};

// "vgg16", "vgg19", "resnet18", "resnet50" or "small", in fp32 on the CPU. The same every time.
Network make_network(std::string_view name);

// The one definition of a forward pass. `ops` does each step on its own kind of value, and may
// fuse a convolution with what follows it.
template <typename Ops, typename Value>
Value forward(const Network& network, Ops& ops, Value x) {
  const auto activate = [&](const Convolution& layer, const Value& input, const Value* shortcut) {
    if constexpr (requires { ops.convolve_add_relu(layer, input, shortcut); }) {
      return ops.convolve_add_relu(layer, input, shortcut);
    } else {
      Value y = ops.convolve(layer, input);
      if (shortcut != nullptr) ops.add_to(y, *shortcut);
      ops.relu(y);
      return y;
    }
  };
  for (const Block& block : network.blocks) {
    Value y;
    const Value* input = &x;
    for (size_t i = 0; i + 1 < block.layers.size(); ++i, input = &y) {
      y = activate(block.layers[i], *input, nullptr);
    }
    if (block.projection) x = ops.convolve(*block.projection, x);
    x = activate(block.layers.back(), *input, block.is_residual ? &x : nullptr);
    if (block.pool) x = ops.max_pool(x, *block.pool);
  }
  x = ops.average_and_flatten(x, network.pooled_size);
  for (const Linear& layer : network.head) {
    x = ops.linear(layer, x);
    if (&layer != &network.head.back()) ops.relu(x);
  }
  return x;
}

}  // namespace bindsan::bench
