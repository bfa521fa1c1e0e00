// The numbers are those of the fields in onnx.proto. ONNX Runtime's package has no way to write a
// model, and these few messages do not justify a dependency on protobuf.
#include "harness/runtime/onnx_models.h"

#include <cstdint>
#include <vector>

namespace bindsan {
namespace {

using Bytes = std::string;

constexpr int kFloat = 1;
constexpr int kInt64 = 7;
constexpr int kString = 8;

Bytes varint(uint64_t number) {
  Bytes bytes;
  for (; number > 0x7f; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number);
}

Bytes number(uint64_t field, uint64_t value) { return varint(field << 3) + varint(value); }

Bytes message(uint64_t field, const Bytes& content) {
  return varint((field << 3) | 2) + varint(content.size()) + content;
}

// With no shape, any will do.
Bytes tensor_type(int element, const Bytes& shape = "") {
  return message(1, number(1, element) + (shape.empty() ? "" : message(2, shape)));
}

Bytes sequence_type(const Bytes& element) { return message(4, message(1, element)); }

Bytes input(const Bytes& name, const Bytes& type) {
  return message(11, message(1, name) + message(2, type));
}

Bytes output(const Bytes& name, const Bytes& type) {
  return message(12, message(1, name) + message(2, type));
}

Bytes node(const Bytes& operation, const std::vector<Bytes>& inputs, const Bytes& result,
           const Bytes& more = "") {
  Bytes content;
  for (const Bytes& name : inputs) content += message(1, name);
  return message(1, content + message(2, result) + message(3, result + "_node") +
                        message(4, operation) + more);
}

Bytes ones(const Bytes& name, const std::vector<uint64_t>& shape) {
  Bytes content;
  size_t count = 1;
  for (const uint64_t extent : shape) {
    content += number(1, extent);
    count *= extent;
  }
  const std::vector<float> values(count, 1);
  const Bytes raw(reinterpret_cast<const char*>(values.data()), count * sizeof(float));
  return message(5, content + number(2, kFloat) + message(8, name) + message(9, raw));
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
  const Bytes labels = message(
      5, message(1, "classlabels_int64s") + number(8, 0) + number(8, 1) + number(20, kInt64));
  return node("SequenceConstruct", {"x", "x"}, "y") +
         node("ZipMap", {"x"}, "z", labels + message(7, "ai.onnx.ml")) +
         node("Optional", {"x"}, "maybe") + input("x", rows) + output("y", sequence_type(floats)) +
         output("z", sequence_type(message(5, number(1, kInt64) + message(2, floats)))) +
         output("maybe", message(9, message(1, floats)));
}

}  // namespace

std::optional<std::string> onnx_model(std::string_view name) {
  constexpr int kIrVersion = 8;
  constexpr int kOperatorSet = 17;
  const std::optional<Bytes> content = graph(name);
  if (!content) return std::nullopt;
  return number(1, kIrVersion) + message(2, "bindsan") +
         message(7, *content + message(2, Bytes(name))) + message(8, number(2, kOperatorSet)) +
         message(8, message(1, "ai.onnx.ml") + number(2, 1)) +
         message(14, message(1, "a") + message(2, "b"));
}

}  // namespace bindsan
