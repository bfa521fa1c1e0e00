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

// One of each type: an integer, a float, a string, integers, floats and a tensor.
Bytes attributes() {
  const Bytes one("\0\0\x80\x3f", sizeof(float));
  const auto attribute = [](const char* name, int type, const Bytes& value) {
    return message(5, message(1, name) + number(20, type) + value);
  };
  return attribute("a", 2, number(3, 1)) + attribute("b", 1, "\x15" + one) +
         attribute("c", 3, message(4, "text")) + integers_attribute("d", {1, 2}) +
         attribute("e", 6, message(7, one + one)) +
         attribute("f", 4, message(5, number(1, 1) + number(2, kFloat) + message(9, one)));
}

Bytes branches(const Bytes& type) {
  const auto branch = [&](const Bytes& name, const Bytes& nodes) {
    constexpr int kGraph = 5;
    return message(5, message(1, name) + number(20, kGraph) +
                          message(6, nodes + message(2, name) + output(name, type)));
  };
  return branch("then_branch", node("Add", {"x", "w"}, "then_branch")) +
         branch("else_branch", node("Neg", {"x"}, "else_branch"));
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
  if (name == "onnx_branch") {
    return node("If", {"z"}, "y", branches(floats)) + ones("w", {1}) + input("x", floats) +
           input("z", tensor_type(kBool)) + output("y", floats);
  }
  if (name == "onnx_custom") {
    return node("Pause", {"x", "w"}, "y", attributes() + message(7, "bindsan")) + ones("w", {1}) +
           input("x", rows) + output("y", floats);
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
  return model(Bytes(name), *content, name == "onnx_custom" ? "bindsan" : "ai.onnx.ml") + metadata;
}

}  // namespace bindsan
