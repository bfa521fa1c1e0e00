// The few messages of onnx.proto that a small model needs. ONNX Runtime's package has no way to
// write a model, and they do not justify a dependency on protobuf.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace bindsan::onnx {

// Encoded fields. Those of one message are joined with +.
using Bytes = std::string;

constexpr int kFloat = 1;
constexpr int kInt64 = 7;
constexpr int kString = 8;

// By the number of the field in onnx.proto.
Bytes number(uint64_t field, uint64_t value);
Bytes message(uint64_t field, const Bytes& content);

// With no shape, any will do.
Bytes tensor_type(int element, const Bytes& shape = "");

// Of a node.
Bytes integers_attribute(const Bytes& name, const std::vector<int64_t>& values);

// Of a graph.
Bytes input(const Bytes& name, const Bytes& type);
Bytes output(const Bytes& name, const Bytes& type);
Bytes node(const Bytes& operation, const std::vector<Bytes>& inputs, const Bytes& result,
           const Bytes& more = "");
Bytes initializer(const Bytes& name, const std::vector<int64_t>& shape,
                  std::span<const float> values);

Bytes model(const Bytes& name, const Bytes& graph);

}  // namespace bindsan::onnx
