#include <ATen/ops/zeros.h>
#include <gmock/gmock.h>

#include "bench/forward/workload.h"

namespace bindsan::bench {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

int64_t parameter_count(std::string_view name) {
  int64_t count = 0;
  const Network network = make_network(name);
  network.with([&](const at::Tensor& tensor) {
    count += tensor.numel();
    return tensor;
  });
  // A norm's mean and variance are not learnt.
  for (const Block& block : network.blocks) {
    for (const Convolution& layer : block.layers)
      count -= layer.norm ? 2 * layer.weight.size(0) : 0;
    if (block.projection) count -= 2 * block.projection->weight.size(0);
  }
  return count;
}

// The counts are those that torchvision documents.
TEST(Networks, HaveTheParametersOfTheirNamesakes) {
  EXPECT_EQ(parameter_count("resnet18"), 11'689'512);
  EXPECT_EQ(parameter_count("resnet50"), 25'557'032);
  EXPECT_EQ(parameter_count("vgg16"), 138'357'544);
  EXPECT_EQ(parameter_count("vgg19"), 143'667'240);
}

class OutputCheck : public testing::Test {
 protected:
  auto check(const Pass& pass, at::ScalarType type = at::kFloat) const {
    return [=, this] { checked_run(pass, examples, type); };
  }

  const Network network = make_network("resnet18");
  const Examples examples{libtorch_pass(network), {2, 3, 64, 64}, at::kCPU};
};

TEST_F(OutputCheck, PassesEveryPath) {
  EXPECT_NO_THROW(check(binding_pass(network))());
  EXPECT_NO_THROW(check(onnxruntime_pass(network))());
  EXPECT_NO_THROW(check(tuned_pass(network, examples.images[0]))());
  EXPECT_NO_THROW(
      check(tuned_pass(network, examples.images[0].to(at::kBFloat16)), at::kBFloat16)());
}

TEST_F(OutputCheck, RefusesAWrongPass) {
  const auto differs = ThrowsMessage<std::runtime_error>(HasSubstr("differs from the fp32"));
  Network no_shortcut = network;
  no_shortcut.blocks.back().is_residual = false;
  EXPECT_THAT(check(libtorch_pass(no_shortcut)), differs);
  EXPECT_THAT(check([&](const at::Tensor&) { return examples.scores[0]; }, at::kBFloat16), differs);
  EXPECT_THAT(check([&](const at::Tensor&) { return examples.scores[0].mul(NAN); }), differs);
  EXPECT_THAT(check([](const at::Tensor&) { return at::zeros({1}); }),
              ThrowsMessage<std::runtime_error>(HasSubstr("another shape")));
}

}  // namespace
}  // namespace bindsan::bench
