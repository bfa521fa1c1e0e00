#include <ATen/ops/empty.h>
#include <onnxruntime_c_api.h>

#include <memory>
#include <stdexcept>

#include "bench/forward/paths.h"
#include "harness/runtime/onnx_writer.h"

namespace bindsan::bench {
namespace {

using Name = std::string;

// Its forward pass writes the graph.
class GraphOps {
 public:
  Name convolve(const Convolution& layer, const Name& x) {
    return add_node("Conv", {x, add_weights(layer.weight), add_weights(layer.bias)},
                    window(layer.stride, layer.padding()));
  }
  void add_to(Name& x, const Name& other) { x = add_node("Add", {x, other}); }
  void relu(Name& x) { x = add_node("Relu", {x}); }
  Name max_pool(const Name& x, MaxPool pool) {
    return add_node("MaxPool", {x},
                    window(2, pool.padding) +
                        onnx::integers_attribute("kernel_shape", {pool.kernel, pool.kernel}));
  }
  Name average_and_flatten(const Name& x, int64_t size) {
    TORCH_CHECK(size == 1, "ONNX has no adaptive pooling");
    return add_node("Flatten", {add_node("GlobalAveragePool", {x})});
  }
  Name linear(const Linear& layer, const Name& x) {
    return add_node("Gemm", {x, add_weights(layer.weight.t()), add_weights(layer.bias)});
  }

  const onnx::Bytes& graph() const { return graph_; }

 private:
  static onnx::Bytes window(int64_t stride, int64_t padding) {
    return onnx::integers_attribute("strides", {stride, stride}) +
           onnx::integers_attribute("pads", {padding, padding, padding, padding});
  }

  Name add_node(const char* operation, const std::vector<Name>& inputs,
                const onnx::Bytes& attributes = "") {
    const Name result = std::to_string(names_++);
    graph_ += onnx::node(operation, inputs, result, attributes);
    return result;
  }

  Name add_weights(const at::Tensor& tensor) {
    const Name name = std::to_string(names_++);
    const at::Tensor values = tensor.contiguous();
    graph_ += onnx::initializer(name, values.sizes().vec(),
                                std::span(values.const_data_ptr<float>(), values.numel()));
    return name;
  }

  onnx::Bytes graph_;
  size_t names_ = 0;
};

const OrtApi& ort() {
  static const OrtApi* const api = OrtGetApiBase()->GetApi(ORT_API_VERSION);
  return *api;
}

void check(OrtStatus* status) {
  if (status == nullptr) return;
  const std::shared_ptr<OrtStatus> owned(status, ort().ReleaseStatus);
  throw std::runtime_error(ort().GetErrorMessage(status));
}

// `create` takes these arguments, and then where to put the object.
template <typename Object, typename Create, typename... Arguments>
std::shared_ptr<Object> make(void (*release)(Object*), Create create, Arguments... arguments) {
  Object* object = nullptr;
  check(create(arguments..., &object));
  return {object, release};
}

}  // namespace

Pass onnxruntime_pass(const Network& network) {
  const Name input = "images";
  GraphOps ops;
  const Name output = forward(network.folded(), ops, input);
  const onnx::Bytes floats = onnx::tensor_type(onnx::kFloat);
  const onnx::Bytes model = onnx::model(
      "network", ops.graph() + onnx::input(input, floats) + onnx::output(output, floats));

  static const auto environment =
      make(ort().ReleaseEnv, ort().CreateEnv, ORT_LOGGING_LEVEL_ERROR, "bindsan");
  const auto options = make(ort().ReleaseSessionOptions, ort().CreateSessionOptions);
  const auto session = make(ort().ReleaseSession, ort().CreateSessionFromArray, environment.get(),
                            model.data(), model.size(), options.get());
  const auto memory = make(ort().ReleaseMemoryInfo, ort().CreateCpuMemoryInfo, OrtDeviceAllocator,
                           OrtMemTypeDefault);
  return [=, classes = network.head.back().bias.numel()](const at::Tensor& images) {
    const auto view = [&](const at::Tensor& tensor) {
      return make(ort().ReleaseValue, ort().CreateTensorWithDataAsOrtValue, memory.get(),
                  tensor.data_ptr(), tensor.nbytes(), tensor.sizes().data(), tensor.dim(),
                  ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT);
    };
    const at::Tensor scores = at::empty({images.size(0), classes});
    const auto x = view(images);
    const auto y = view(scores);
    const char* input_name = input.c_str();
    const char* output_name = output.c_str();
    const OrtValue* input_value = x.get();
    OrtValue* output_value = y.get();
    check(ort().Run(session.get(), nullptr, &input_name, &input_value, 1, &output_name, 1,
                    &output_value));
    return scores;
  };
}

}  // namespace bindsan::bench
