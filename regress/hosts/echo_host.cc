// A host of echo.h that does what no program can: it gives a length with a remainder, and hides a
// released box at the end of two arrays.
#include <array>

#include "regress/hosts/echo.h"

int main() {
  const std::array<int32_t, 2> values = {5, 7};
  ec_sum_bytes(values.data(), 8);
  ec_sum_bytes(values.data(), 6);

  constexpr int kInt16 = 2;
  const std::array boxes = {ec_box_new(1), ec_box_new(2)};
  ec_box_free(boxes[1]);
  ec_boxes_by_code(boxes.data(), boxes.size());
  ec_boxes_by_dtype(boxes.data(), kInt16);
  ec_box_free(boxes[0]);
}
