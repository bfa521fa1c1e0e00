#pragma once

#include <algorithm>
#include <vector>

namespace bindsan {

// There is at least one value.
inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values.at(values.size() / 2) + values.at((values.size() - 1) / 2)) / 2;
}

}  // namespace bindsan
