#include "harness/runtime/onnx_writer.h"

namespace bindsan::onnx {

Bytes tensor_type(int element, const Bytes& shape) {
  return message(1, number(1, element) + (shape.empty() ? "" : message(2, shape)));
}

Bytes integers_attribute(const Bytes& name, const std::vector<int64_t>& values) {
  constexpr int kIntegers = 7;
  Bytes content = message(1, name);
  for (const int64_t value : values) content += number(8, value);
  return message(5, content + number(20, kIntegers));
}

Bytes input(const Bytes& name, const Bytes& type) {
  return message(11, message(1, name) + message(2, type));
}

Bytes output(const Bytes& name, const Bytes& type) {
  return message(12, message(1, name) + message(2, type));
}

Bytes node(const Bytes& operation, const std::vector<Bytes>& inputs, const Bytes& result,
           const Bytes& more) {
  Bytes content;
  for (const Bytes& name : inputs) content += message(1, name);
  return message(1, content + message(2, result) + message(3, result + "_node") +
                        message(4, operation) + more);
}

Bytes initializer(const Bytes& name, const std::vector<int64_t>& shape,
                  std::span<const float> values) {
  Bytes content;
  for (const int64_t extent : shape) content += number(1, extent);
  const Bytes raw(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  return message(5, content + number(2, kFloat) + message(8, name) + message(9, raw));
}

Bytes model(const Bytes& name, const Bytes& graph, const Bytes& domain, int version) {
  constexpr int kIrVersion = 8;
  constexpr int kOperatorSet = 17;
  return number(1, kIrVersion) + message(2, "bindsan") + message(7, graph + message(2, name)) +
         message(8, message(1, domain) + number(2, version)) +
         (domain.empty() ? "" : message(8, number(2, kOperatorSet)));
}

}  // namespace bindsan::onnx
