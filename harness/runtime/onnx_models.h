#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bindsan {

// The bytes of a small ONNX model with input "x" and output "y", or nothing for another name.
// - onnx_add: y = x + w for floats of any shape, where w is 1 unless it is given
// - onnx_matmul: y = relu(x @ w) for x of shape [batch, 2]
// - onnx_strings: y = x for strings
// - onnx_sequence: y = the sequence [x, x], z = a map for each row of x, maybe = the optional x
// - onnx_branch: y = x + w or -x, by an If
// - onnx_custom: y = Pause(x, w), an operator of the domain "bindsan", with attributes "a" to "f"
std::optional<std::string> onnx_model(std::string_view name);

}  // namespace bindsan
