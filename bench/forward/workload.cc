#include "bench/forward/workload.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Context.h>
#include <ATen/ops/empty.h>
#include <c10/util/ScopeExit.h>
#include <fmt/format.h>

#include <stdexcept>

namespace bindsan::bench {
namespace {

// Of the whole output. By default, libtorch's fp32 convolutions on a GPU use TensorFloat-32.
double tolerance_for(const at::Tensor& images) {
  if (images.scalar_type() == at::kBFloat16 || images.scalar_type() == at::kHalf) return 5e-2;
  return images.is_cuda() ? 5e-3 : 1e-4;
}

}  // namespace

Examples::Examples(const Pass& reference, at::IntArrayRef shape, at::Device device) {
  at::globalContext().setAllowTF32CuDNN(false);
  const auto restore = c10::make_scope_exit([] { at::globalContext().setAllowTF32CuDNN(true); });
  const at::Generator generator = at::detail::createCPUGenerator(0);
  // A random network scores all noise much alike. Only with another contrast does a pass that
  // ignores its input show.
  for (const double contrast : {1.0, 4.0}) {
    images.push_back(at::empty(shape).uniform_(-contrast, contrast, generator));
    scores.push_back(reference(images.back().to(device)).to(at::kCPU));
  }
}

std::string disagreement(const at::Tensor& actual, const at::Tensor& expected,
                         const at::Tensor& like) {
  if (actual.sizes() != expected.sizes()) return "the output has another shape";
  const auto distance = actual.to(expected.options()).sub(expected).norm().item<double>();
  const double error = distance == 0 ? 0 : distance / expected.norm().item<double>();
  if (error <= tolerance_for(like)) return "";
  return fmt::format("the output differs from the fp32 reference by {:.2g}, and may by {}", error,
                     tolerance_for(like));
}

std::function<void()> checked_run(const Pass& pass, const Examples& examples,
                                  at::TensorOptions options) {
  std::vector<at::Tensor> inputs;
  for (size_t i = 0; i < examples.images.size(); ++i) {
    const at::Tensor actual = pass(inputs.emplace_back(examples.images[i].to(options)));
    const std::string problem = disagreement(actual, examples.scores[i], inputs.back());
    if (!problem.empty()) throw std::runtime_error(problem);
  }
  return [pass, inputs, turn = size_t{0}]() mutable { pass(inputs[turn++ % inputs.size()]); };
}

}  // namespace bindsan::bench
