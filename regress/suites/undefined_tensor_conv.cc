// torchvision #2245: VGG's forward pass fails in a convolution, on an undefined tensor.
#include <fmt/format.h>

#include <cmath>

#include "regress/variants.h"

namespace bindsan {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

// VGG-11 at an eighth of its width, on a 32 by 32 image. The output is named `scores`.
std::string vgg_forward_pass() {
  constexpr int kPool = 0;
  std::string program = "net = sp_sequential_new()\n";
  int layers = 0;
  const auto append = [&](const std::string& layer) {
    program += fmt::format(
        "m{0} = {1}\nsp_sequential_append(net, \"{0}\", m{0})\nsp_module_release(m{0})\n", layers++,
        layer);
  };
  int channels = 3;
  for (const int width : {8, kPool, 16, kPool, 32, 32, kPool, 64, 64, kPool, 64, 64, kPool}) {
    if (width == kPool) {
      append("sp_max_pool2d_new(2)");
      continue;
    }
    append(fmt::format("sp_conv2d_new({}, {}, 3, 1)", std::exchange(channels, width), width));
    append("sp_relu_new()");
  }
  for (const char* layer : {"sp_flatten_new()", "sp_linear_new(64, 32, true)", "sp_relu_new()",
                            "sp_linear_new(32, 10, true)"}) {
    append(layer);
  }
  return program +
         "image = sp_tensor_full([1, 3, 32, 32], 0.5, float32)\nscores = sp_module_forward(net, "
         "image)\n";
}

TEST(UndefinedTensorConv, ActivationReturnsItsOwnParameter) {
  SpecimenPair specimen("returns_reference");
  const std::string program =
      vgg_forward_pass() + "sp_tensor_sizes(scores)\nsp_tensor_copy_to(scores, 10)";
  EXPECT_THAT(specimen.faulty.run(program),
              HasFinding("dangling-stack-reference", "sp_module_forward"));

  const ProgramResult result = specimen.correct.run(program);
  ASSERT_THAT(result, Succeeds());
  constexpr double kRank = 2;
  EXPECT_THAT(result.calls[result.calls.size() - 2].numbers, ElementsAre(1, 10, kRank));
  EXPECT_THAT(result.calls.back().numbers,
              Each(testing::Truly([](double x) { return std::isfinite(x) && x != 0; })));
}

TEST(UndefinedTensorConv, UndefinedTensorCrossesTheBoundary) {
  SpecimenPair specimen("checks_outside");
  constexpr std::string_view kProgram = R"(
    undefined = sp_tensor_undefined()
    weight = sp_tensor_full([1, 1, 2, 2], 0.5, float32)
    sp_tensor_conv2d(undefined, weight, null)
    image = sp_tensor_full([1, 1, 3, 3], 3, float32)
    output = sp_tensor_conv2d(image, weight, null)
    sp_tensor_copy_to(output, 4))";
  EXPECT_THAT(specimen.faulty.run(kProgram), HasFinding("exception-escape", "sp_tensor_conv2d"));

  const ProgramResult result = specimen.correct.run(kProgram);
  ASSERT_THAT(result, Survives());
  EXPECT_THAT(result.calls[2].error, HasSubstr("undefined"));
  EXPECT_THAT(result.calls.back().numbers, ElementsAre(6, 6, 6, 6));
}

}  // namespace
}  // namespace bindsan
