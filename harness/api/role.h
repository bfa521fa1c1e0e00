#pragma once

#include <cstdint>

namespace bindsan {

// What a value means. Roles only help the generator make arguments agree; they forbid nothing.
enum class Role : uint8_t {
  None,
  Shape,
  Strides,
  Axis,
  Extent,       // The size of one dimension.
  Window,       // One small positive number for each spatial dimension.
  Padding,      // The same, from zero.
  Index,        // A position, or a tensor of positions.
  Destination,  // A tensor that the call resizes and fills.
  Mask,         // A bool tensor.
  Vector,       // A tensor of rank one.
  Probability,
  Data,          // The elements of a tensor.
  ElementCount,  // Of a tensor.
  ByteCount,     // Of a tensor.
  Gradient,      // Whether a new tensor requires one.
};

}  // namespace bindsan
