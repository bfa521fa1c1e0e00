#include "harness/runtime/onnx_models.h"

#include <numeric>

#include "harness/runtime/onnx_writer.h"

namespace bindsan {
namespace {

using namespace onnx;

Bytes sequence_type(const Bytes& element) { return message(4, message(1, element)); }

Bytes ones(const Bytes& name, const std::vector<int64_t>& shape) {
  return initializer(
      name, shape,
      std::vector<float>(std::reduce(shape.begin(), shape.end(), 1, std::multiplies()), 1));
}

std::optional<Bytes> graph(std::string_view name) {
  const Bytes floats = tensor_type(kFloat);
  const Bytes rows =
      tensor_type(kFloat, message(1, message(2, "batch") + message(3, "DATA_BATCH")) +
                              message(1, number(1, 2)));
  if (name == "onnx_add") {
    return node("Add", {"x", "w"}, "y") + ones("w", {1}) + input("x", floats) + input("w", floats) +
           output("y", floats);
  }
  if (name == "onnx_matmul") {
    return node("MatMul", {"x", "w"}, "product") + node("Relu", {"product"}, "y") +
           ones("w", {2, 2}) + input("x", rows) + output("y", rows);
  }
  if (name == "onnx_strings") {
    return node("Identity", {"x"}, "y") + input("x", tensor_type(kString)) +
           output("y", tensor_type(kString));
  }
  if (name != "onnx_sequence") return std::nullopt;
  const Bytes labels = integers_attribute("classlabels_int64s", {0, 1});
  return node("SequenceConstruct", {"x", "x"}, "y") +
         node("ZipMap", {"x"}, "z", labels + message(7, "ai.onnx.ml")) +
         node("Optional", {"x"}, "maybe") + input("x", rows) + output("y", sequence_type(floats)) +
         output("z", sequence_type(message(5, number(1, kInt64) + message(2, floats)))) +
         output("maybe", message(9, message(1, floats)));
}

}  // namespace

std::optional<std::string> onnx_model(std::string_view name) {
  const std::optional<Bytes> content = graph(name);
  if (!content) return std::nullopt;
  const Bytes metadata = message(14, message(1, "a") + message(2, "b"));
  return model(Bytes(name), *content) + metadata;
}

}  // namespace bindsan
