#pragma once

#include <torch/csrc/inductor/aoti_torch/c/shim.h>

#include <memory>
#include <vector>

namespace bindsan::bench {

struct ReleaseTensor {
  void operator()(AtenTensorHandle tensor) const { aoti_torch_delete_tensor_object(tensor); }
};
using Tensor = std::unique_ptr<AtenTensorOpaque, ReleaseTensor>;

// Uniform in [0, 1). Like all else here, it throws if libtorch reports an error.
Tensor random_tensor(const std::vector<int64_t>& sizes);

// ResNet-18 with random weights, run through libtorch's C shim. Batch normalisation is folded into
// the convolutions, as for inference. The shim has no ReLU, so it is x + |x|.
class ResNet18 {
 public:
  ResNet18();

  Tensor forward(const Tensor& images) const;

 private:
  struct Convolution {
    Convolution(int64_t inputs, int64_t outputs, int64_t kernel, int64_t step);
    Tensor operator()(const Tensor& input) const;

    Tensor weight;
    Tensor bias;
    int64_t stride;
    int64_t padding;
  };

  struct Block {
    Convolution first;
    Convolution second;
    std::unique_ptr<Convolution> shortcut;
  };

  Convolution stem_{3, 64, 7, 2};
  std::vector<Block> blocks_;
  Convolution classifier_{512, 1000, 1, 1};
};

}  // namespace bindsan::bench
