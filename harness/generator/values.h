// Makes the values of arguments that hold no handles. The edge cases are all here.
#pragma once

#include <cstdint>
#include <vector>

#include "harness/program/program.h"
#include "harness/support/random.h"

namespace bindsan {

using Shape = List<int64_t>;

// What the arguments of one call agree on, which is what gets them past shape checks.
struct Theme {
  Shape shape;
  const Dtype* dtype = nullptr;
  size_t spatial_rank = 1;
  bool requires_gradient = false;
  bool holds_indices = false;  // The data of a new tensor are valid positions.
  bool is_strided = false;     // A new tensor is not contiguous.
  bool is_on_cuda = false;
  // The call is to make exactly this tensor.
  bool is_exact = false;
  // The chance in a hundred that a later tensor has a dtype of its own.
  size_t variety = 0;
  // If not zero, picks the function that converts the call's tensors.
  size_t conversion = 0;
  // The chance in a hundred that a value is an edge case.
  size_t wildness = 0;
};

class ValueMaker {
 public:
  ValueMaker(const Api& api, Random& random) : api_(api), random_(random) {}

  // A function that has never worked gets more unusual arguments.
  Theme theme(const Function& function, bool has_worked = true);
  // A shape that often goes with `shape` in one call: its transpose, one of its extents, and so on.
  Shape related_shape(Shape shape);
  const Dtype* dtype();

  // For a bool, number, code, string or file.
  Value scalar(const Type& type, const Theme& theme);
  size_t array_length(const Type& array, const Theme& theme);
  // The elements of an array that must be made together, such as a shape; or nothing.
  std::optional<Shape> whole_array(const Type& array, const Theme& theme);

 private:
  int64_t extent();
  int64_t integer(const Type& type, const Theme& theme);
  int64_t wild_integer(const Type& type);
  double real(const Type& type, const Theme& theme);
  int64_t code(const Type& type, const Theme& theme);
  std::string text(bool is_wild);
  Shape strides(const Theme& theme);
  void shuffle(Shape& numbers);

  const Api& api_;
  Random& random_;
};

}  // namespace bindsan
