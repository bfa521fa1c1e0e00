#include "bench/forward/network.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/empty.h>

#include <cmath>

namespace bindsan::bench {
namespace {

constexpr int64_t kClasses = 1000;

class Builder {
 public:
  Network vgg(const std::vector<int>& depths) {
    int64_t width = 64;
    for (const int depth : depths) {
      for (int i = 0; i < depth; ++i) add({.layers = {plain(width, 3)}});
      network_.blocks.back().pool = MaxPool();
      width = std::min<int64_t>(2 * width, 512);
    }
    return finish(7, {4096, 4096, kClasses});
  }

  Network resnet(const std::vector<int>& depths, bool has_bottlenecks) {
    add({.layers = {normalised(3, 64, 7, 2)}, .pool = MaxPool{.kernel = 3, .padding = 1}});
    int64_t width = 64;
    for (const int depth : depths) {
      for (int i = 0; i < depth; ++i) {
        add(residual(width, i == 0 && width > 64 ? 2 : 1, has_bottlenecks));
      }
      width *= 2;
    }
    return finish(1, {kClasses});
  }

  Network small() {
    for (const int64_t width : {16, 32, 64}) add({.layers = {plain(width, 3)}, .pool = MaxPool()});
    return finish(1, {kClasses});
  }

 private:
  at::Tensor uniform(at::IntArrayRef sizes, double low, double high) {
    return at::empty(sizes).uniform_(low, high, generator_);
  }

  // He's initialisation, which keeps the activations of a deep network from dying out.
  at::Tensor weights(at::IntArrayRef sizes) {
    const double bound =
        std::sqrt(6.0 / static_cast<double>(c10::multiply_integers(sizes.slice(1))));
    return uniform(sizes, -bound, bound);
  }

  at::Tensor offsets(int64_t count) { return uniform({count}, -0.1, 0.1); }

  Convolution plain(int64_t outputs, int64_t kernel) {
    return {.weight = weights({outputs, channels_, kernel, kernel}), .bias = offsets(outputs)};
  }

  Convolution normalised(int64_t inputs, int64_t outputs, int64_t kernel, int64_t stride) {
    return {.weight = weights({outputs, inputs, kernel, kernel}),
            .norm = BatchNorm{.scale = uniform({outputs}, 0.5, 1),
                              .shift = offsets(outputs),
                              .mean = offsets(outputs),
                              .variance = uniform({outputs}, 0.5, 1.5)},
            .stride = stride};
  }

  Block residual(int64_t width, int64_t stride, bool is_bottleneck) {
    const int64_t outputs = is_bottleneck ? 4 * width : width;
    Block block{.is_residual = true};
    if (is_bottleneck) {
      block.layers = {normalised(channels_, width, 1, 1), normalised(width, width, 3, stride),
                      normalised(width, outputs, 1, 1)};
    } else {
      block.layers = {normalised(channels_, width, 3, stride), normalised(width, width, 3, 1)};
    }
    if (outputs != channels_) block.projection = normalised(channels_, outputs, 1, stride);
    return block;
  }

  void add(Block block) {
    channels_ = block.layers.back().weight.size(0);
    network_.blocks.push_back(std::move(block));
  }

  Network finish(int64_t pooled_size, const std::vector<int64_t>& widths) {
    network_.pooled_size = pooled_size;
    int64_t inputs = channels_ * pooled_size * pooled_size;
    for (const int64_t outputs : widths) {
      network_.head.push_back({.weight = weights({outputs, inputs}), .bias = offsets(outputs)});
      inputs = outputs;
    }
    return std::move(network_);
  }

  at::Generator generator_ = at::detail::createCPUGenerator(0);
  Network network_;
  int64_t channels_ = 3;
};

void for_each_convolution(Network& network, const std::function<void(Convolution&)>& visit) {
  for (Block& block : network.blocks) {
    for (Convolution& layer : block.layers) visit(layer);
    if (block.projection) visit(*block.projection);
  }
}

}  // namespace

Network Network::with(const std::function<at::Tensor(const at::Tensor&)>& change) const {
  const auto change_all = [&](std::initializer_list<at::Tensor*> tensors) {
    for (at::Tensor* tensor : tensors) {
      if (tensor->defined()) *tensor = change(*tensor);
    }
  };
  Network copy = *this;
  for_each_convolution(copy, [&](Convolution& layer) {
    change_all({&layer.weight, &layer.bias});
    if (auto& norm = layer.norm)
      change_all({&norm->scale, &norm->shift, &norm->mean, &norm->variance});
  });
  for (Linear& layer : copy.head) change_all({&layer.weight, &layer.bias});
  return copy;
}

Network Network::folded() const {
  Network copy = *this;
  for_each_convolution(copy, [](Convolution& layer) {
    if (!layer.norm) return;
    const at::Tensor factor = layer.norm->scale.div(layer.norm->variance.add(kNormEpsilon).sqrt());
    layer.weight = layer.weight.mul(factor.view({-1, 1, 1, 1}));
    layer.bias = layer.norm->shift.sub(layer.norm->mean.mul(factor));
    layer.norm.reset();
  });
  return copy;
}

Network make_network(std::string_view name) {
  if (name == "vgg16") return Builder().vgg({2, 2, 3, 3, 3});
  if (name == "vgg19") return Builder().vgg({2, 2, 4, 4, 4});
  if (name == "resnet18") return Builder().resnet({2, 2, 2, 2}, /*has_bottlenecks=*/false);
  if (name == "resnet50") return Builder().resnet({3, 4, 6, 3}, /*has_bottlenecks=*/true);
  TORCH_CHECK(name == "small", "there is no network named ", name);
  return Builder().small();
}

}  // namespace bindsan::bench
