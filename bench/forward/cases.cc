#include "bench/forward/cases.h"

#include <c10/core/GradMode.h>
#include <torch/csrc/jit/serialization/import.h>

#include "bench/forward/cuda.h"
#include "bench/forward/expectation.h"
#include "bench/forward/timing.h"
#include "harness/api/target.h"
#include "harness/exec/repetition.h"
#include "harness/program/text.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan::bench {
namespace {

// Neighbouring benchmarks share what takes seconds to make.
template <typename Make>
auto latest(const std::string& key, Make make) {
  static std::string kept_key;
  static std::optional<decltype(make())> kept;
  if (kept_key != key) {
    kept.emplace(make());
    kept_key = key;
  }
  return *kept;
}

std::vector<at::Device> devices() {
  if (cuda().description.empty()) return {at::kCPU};
  return {at::kCPU, at::kCUDA};
}

Workload network_workload(const Case& timed) {
  const Network network = latest(timed.model, [&] { return make_network(timed.model); });
  const auto placed = [&](at::TensorOptions options) {
    return network.with([&](const at::Tensor& tensor) { return tensor.to(options); });
  };
  const Examples examples = latest(c10::str(timed.model, timed.device, timed.batch), [&] {
    return Examples(libtorch_pass(placed(timed.device)), {timed.batch, 3, kImageSize, kImageSize},
                    timed.device);
  });
  // Or the weights would be cut from the large blocks that are cached by now.
  if (timed.device.is_cuda()) cuda().reset_peak_memory();
  const auto checked = [&](const Pass& pass) {
    return checked_run(pass, examples, timed.options());
  };
  if (timed.path == "onnxruntime") return {checked(onnxruntime_pass(network))};
  if (timed.path == "tuned") {
    return {checked(tuned_pass(network, examples.images.front().to(timed.options())))};
  }
  const Network weights = placed(timed.options());
  if (timed.path == "libtorch") return {checked(libtorch_pass(weights))};
  return {.run = checked(binding_pass(weights)), .baseline = checked(libtorch_pass(weights))};
}

void add_network_case(const Case& timed) {
  add_benchmark(timed, [timed] { return network_workload(timed); });
}

Pass script_pass(const fs::path& file, at::TensorOptions options) {
  torch::jit::Module module = torch::jit::load(file, options.device());
  module.eval();
  // Module::to would also convert integer buffers, such as indices.
  const auto convert = [&](const auto& tensors) {
    for (const at::Tensor& tensor : tensors) {
      if (tensor.is_floating_point()) tensor.set_data(tensor.to(options));
    }
  };
  convert(module.parameters());
  convert(module.buffers());
  return [module](const at::Tensor& input) mutable {
    const c10::NoGradGuard no_gradients;
    c10::IValue output = module.forward({input});
    if (output.isTuple()) output = output.toTupleRef().elements().at(0);
    return output.toTensor();
  };
}

}  // namespace

void add_networks() {
  for (const at::Device device : devices()) {
    for (const char* model : {"vgg16", "vgg19", "resnet18", "resnet50"}) {
      for (const int batch : device.is_cuda() ? std::vector{1, 10, 64} : std::vector{1, 4}) {
        for (const char* precision : {"fp32", "bf16"}) {
          for (const char* path : {"libtorch", "binding", "tuned"}) {
            add_network_case({model, device, path, precision, batch});
          }
        }
      }
    }
  }
  for (const int batch : {1, 4}) {
    for (const char* path : {"libtorch", "binding", "tuned", "onnxruntime"}) {
      add_network_case({"small", at::kCPU, path, "fp32", batch});
    }
  }
}

void add_script(const OwnPass& own) {
  require_file(own.script, "TorchScript file");
  try {
    script_pass(own.script, at::TensorOptions());
  } catch (const std::exception& error) {
    throw InputError("{}: is no TorchScript file: {}", own.script.string(),
                     first_line(error.what()));
  }
  for (const at::Device device : devices()) {
    for (const char* precision : {"fp32", "bf16"}) {
      const Case timed{own.script.stem(), device, "torchscript", precision, own.shape.front()};
      add_benchmark(timed, [own, timed] {
        const Examples examples(script_pass(own.script, at::kFloat), own.shape, at::kCPU);
        return Workload{
            checked_run(script_pass(own.script, timed.options()), examples, timed.options())};
      });
    }
  }
}

void add_program(const OwnPass& own) {
  constexpr size_t kLargestScript = size_t{4} << 30;
  const Target target = load_target(own.target);
  Api api = target.model();
  Program program = read_program(api, own.program);
  const bool uses_gpu = is_gpu(target.device);
  if (uses_gpu && cuda().description.empty()) {
    throw InputError("{}: it is for a GPU, and there is none to use", own.target.string());
  }
  const std::string script = own.script.empty() ? "" : read_file(own.script, kLargestScript);
  std::shared_ptr<Repetition> repetition;
  try {
    repetition = std::make_shared<Repetition>(std::move(api), target.library, std::move(program),
                                              own.timed_calls, script);
    // Twice, since a call may consume what it needs.
    for (int i = 0; i < 2; ++i) repetition->run();
    if (!own.expected.empty()) require_expected_output([&] { repetition->run(); }, own.expected);
  } catch (const InputError& error) {
    throw InputError("{}: {}", own.program.string(), error.what());
  }
  add_benchmark(
      {own.program.stem(), uses_gpu ? at::kCUDA : at::kCPU, "program", "own", own.shape.front()},
      [repetition] { return Workload{[repetition] { repetition->run(); }}; });
}

}  // namespace bindsan::bench
