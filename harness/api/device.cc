#include "harness/api/device.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/support/error.h"

namespace bindsan {

Device device_named(std::string_view name) {
  const auto* const found = std::ranges::find(kDeviceNames, name);
  if (found == kDeviceNames.end()) {
    throw InputError("'{}' is no device; they are: {}", name, fmt::join(kDeviceNames, ", "));
  }
  return static_cast<Device>(found - kDeviceNames.begin());
}

}  // namespace bindsan
