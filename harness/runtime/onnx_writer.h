// The few messages of onnx.proto that a small model needs. ONNX's own library needs another
// protobuf than libtorch does, so the two cannot share a toolchain.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "harness/support/protobuf.h"

namespace bindsan::onnx {

// Encoded fields. Those of one message are joined with +.
using Bytes = std::string;

constexpr int kFloat = 1;
constexpr int kInt32 = 6;
constexpr int kInt64 = 7;
constexpr int kString = 8;
constexpr int kBool = 9;

// By the number of the field in onnx.proto.
using protobuf::message;
using protobuf::number;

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

// It imports that operator set, and the standard one.
Bytes model(const Bytes& name, const Bytes& graph, const Bytes& domain = "ai.onnx.ml",
            int version = 1);

}  // namespace bindsan::onnx
